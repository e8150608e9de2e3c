-- A table is renamed, a new one takes its name, and another is dropped and made again.
-- both
create table orders (id int primary key, total int);
create table scratch (id int primary key, v text);
-- source
insert into orders values (1, 10);
insert into scratch values (1, 'old'), (2, 'old');
-- start
-- source
begin;
alter table orders rename to orders_old;
create table orders (id int primary key, total int, note text);
insert into orders values (2, 20, 'new');
drop table scratch;
create table scratch (id int primary key, v text);
insert into scratch values (2, 'new');
commit;
insert into orders_old values (3, 30);
