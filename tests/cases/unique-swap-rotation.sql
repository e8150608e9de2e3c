-- Values rotate through many rows, under indexes of several kinds, and some have no spare value.
-- both
create table rank (id int primary key, place int not null unique check (place between 1 and 100), name text not null,
  main boolean not null, during int4range, exclude using gist (during with &&));
create unique index on rank (lower(name));
create unique index on rank (main) where main;
create table prize (id int primary key, rank_id int not null references rank on delete restrict);
-- source
insert into rank select i, i, 'name ' || i, i = 1, int4range(i, i + 1) from generate_series(1, 100) i;
insert into prize select i, i from generate_series(1, 100, 7) i;
-- start
-- stop
-- source
begin;
create temporary table kept on commit drop as table prize;
delete from prize;
delete from rank;
insert into rank select i % 100 + 1, i, 'NAME ' || i, i = 1, int4range(i, i + 1) from generate_series(1, 100) i;
insert into prize table kept;
commit;
-- start
