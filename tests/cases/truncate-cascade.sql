-- A truncate reaches the children, twice, while the agents are down.
-- both
create table brand (id int primary key, name text unique);
create table model (id int primary key, brand_id int not null references brand);
-- source
insert into brand values (1, 'a'), (2, 'b');
insert into model values (1, 1), (2, 2);
-- start
-- stop
-- source
truncate brand cascade;
insert into brand values (3, 'a');
insert into model values (1, 3);
truncate brand, model;
insert into brand values (1, 'b'), (4, 'a');
insert into model values (2, 4);
begin;
truncate model;
rollback;
-- start
