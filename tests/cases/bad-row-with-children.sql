-- The children of a refused row wait for it, and its siblings do not.
-- both
create table author (id int primary key, name text);
create table book (id int primary key, author_id int not null references author);
-- target
alter table author add constraint named check (name <> '');
-- start
-- source
begin;
insert into author values (1, ''), (2, 'Austen');
insert into book values (10, 1), (20, 2);
commit;
-- expect
select array_agg(id) = '{20}' from book;
-- target
alter table author drop constraint named;
