-- Every row takes its neighbour's unique value, and one row of a second such ring has a fault of its own.
-- both
create table seat (id int primary key, place int not null unique, note text);
-- target
alter table seat add constraint polite check (note <> 'rude');
-- source
insert into seat select i, i, '' from generate_series(1, 10050) i;
-- start
-- source
begin;
update seat set place = -place;
update seat set place = id % 10000 + 1 where id <= 10000;
update seat set place = 10001 + id % 50 where id > 10000;
commit;
-- expect
select place = 2 from seat where id = 1;
-- source
begin;
update seat set place = -place where id <= 50 or id > 10000;
update seat set place = 2 + id % 50 where id <= 50;
update seat set place = id, note = case id when 10040 then 'rude' else '' end where id > 10000;
commit;
-- expect
select place = 3 and (select count(*) = 50 from rowcast.parked) from seat where id = 1;
-- target
alter table seat drop constraint polite;
