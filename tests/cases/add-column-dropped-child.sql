-- Dropped tables keep their rows at the target. Those must neither pin parents nor be missed by children.
-- both
create table region (id int primary key);
create table shop (id int primary key, region_id int references region);
create table visit (id int primary key, shop_id int references shop);
-- source
insert into region values (1);
insert into shop values (1, 1), (2, 1);
insert into visit values (1, 1);
-- start
-- source
drop table visit, region cascade;
delete from shop where id = 1;
insert into shop values (3, 9);
-- expect
select array_agg(id order by id) = '{2,3}' and exists (table visit) from shop;
