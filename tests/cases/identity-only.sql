-- A table whose only column besides the key is one that no update can set. Two rows swap keys.
-- both
create table t (id int primary key, serial_no int generated always as identity);
-- source
insert into t (id) values (1), (2), (3);
-- start
-- source
begin;
update t set id = 9 where id = 1;
update t set id = 1 where id = 2;
update t set id = 2 where id = 9;
commit;
update t set serial_no = default where id = 3;
