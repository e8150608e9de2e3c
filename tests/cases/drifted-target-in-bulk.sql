-- The same drift meets changes that are many enough for the LARGE plan.
-- both
create table part (id int primary key, name text);
-- source
insert into part select i, 'a' from generate_series(1, 20000) i;
-- start
-- target
delete from part where id % 3 = 0;
insert into part select i, 'stray' from generate_series(20001, 21000) i;
-- source
begin;
delete from part where id % 2 = 0;
update part set name = 'b';
insert into part select i, 'c' from generate_series(20001, 25000) i;
commit;
