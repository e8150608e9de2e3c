-- Rows refer to each other in a ring that is larger than a slice, and the ring is replaced.
-- both
create table ring (id int primary key, next_id int not null references ring on delete cascade, pad text);
-- source
create index on ring (next_id);
insert into ring select i, i % 30000 + 1, repeat('x', 50) from generate_series(1, 30000) i;
-- target
create index on ring (next_id);
-- start
-- source
begin;
update ring set next_id = id where id > 3;
update ring set next_id = 1 where id = 3;
delete from ring where id > 3;
insert into ring values (40001, 40002), (40002, 40001);
commit;
