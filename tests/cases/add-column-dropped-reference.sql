-- Dropped columns keep their values at the target. Their constraints must not refuse later changes.
-- both
create table kind (id int primary key, code text unique);
create table item (id int primary key, kind_id int references kind, code text references kind (code), a int, b int,
  check (num_nonnulls(a, b) = 1), unique (a, kind_id));
-- source
insert into kind values (1, 'a'), (2, 'b');
insert into item values (1, 1, 'b', 1, null), (2, 1, 'b', 2, null);
-- start
-- source
alter table item drop kind_id, drop b;
alter table kind drop code cascade;
delete from kind where id = 1;
update item set a = 1;
insert into item values (3, 'z', null);
