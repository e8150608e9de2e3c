-- Refused rows are mended, deleted or left out by later changes at the source.
-- both
create table stock (id int primary key, qty int);
-- target
alter table stock add check (qty >= 0);
-- source
insert into stock values (1, 1);
-- start
-- source
update stock set qty = -1;
insert into stock values (2, -2), (3, -3), (4, 4);
-- expect
select count(*) = 3 from rowcast.parked;
-- source
update stock set qty = 1 where id = 1;
update stock set qty = 2 where id = 2;
delete from stock where id = 3;
