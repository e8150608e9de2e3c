-- A bulk loader switches the triggers off and on again.
-- both
create table fact (id int primary key, n int);
-- source
insert into fact values (1, 1), (2, 2);
-- start
-- source
begin;
alter table fact disable trigger user;
insert into fact values (3, 3);
delete from fact where id = 1;
alter table fact enable trigger user;
commit;
