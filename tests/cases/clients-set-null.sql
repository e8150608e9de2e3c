-- A parent is replaced. The target's own SET NULL and SET DEFAULT must leave no trace.
-- both
create table owner (id int primary key);
create table pet (id int primary key, owner_id int references owner on delete set null,
  vet_id int default 0 references owner on delete set default);
-- source
insert into owner values (0), (1), (2);
insert into pet values (1, 1, 1), (2, 2, 2);
-- start
-- stop
-- source
delete from owner where id in (1, 2);
insert into owner values (1), (3);
update pet set owner_id = 1, vet_id = 1 where id = 1;
update pet set owner_id = 3 where id = 2;
-- start
