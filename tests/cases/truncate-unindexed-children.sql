-- A truncate costs the source nothing. As deletes, it must not read the children once for each parent.
-- both
create table head (id int primary key, up int references head);
create table line (id int primary key, head_id int references head on delete cascade);
-- source
insert into head select i, nullif(i / 2, 0) from generate_series(1, 30000) i;
insert into line select i, i from generate_series(1, 30000) i;
-- start
-- source
truncate head cascade;
-- expect
select count(*) = 2 from pg_indexes where indexname like 'rowcast_referring%';
