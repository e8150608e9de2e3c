-- The shape changes several times between changes that wait in the backlog.
-- both
create table item (id int primary key, a text, b int);
-- source
insert into item select i, 'a' || i, i from generate_series(1, 10) i;
-- start
-- stop
-- source
update item set a = 'before' where id = 1;
alter table item add column seen timestamptz default clock_timestamp();
alter table item add column n int generated always as identity;
insert into item (id, a, b) values (11, 'between', 11);
alter table item alter column b type bigint;
update item set b = 5000000000 where id = 2;
-- start
