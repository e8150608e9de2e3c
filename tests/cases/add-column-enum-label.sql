-- Rowcast created the type at the target, and the source adds a label to it.
-- source
create type state as enum ('new', 'done');
create table job (id int primary key, state state);
insert into job values (1, 'new');
-- start
-- source
alter type state add value 'running' before 'done';
update job set state = 'running';
