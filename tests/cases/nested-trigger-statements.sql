-- One statement writes in several ways, and a part of the transaction is rolled back.
-- both
create table ticket (id int primary key, state text);
-- source
insert into ticket values (1, 'new'), (2, 'new'), (3, 'new');
create view open_ticket as select * from ticket where state = 'new';
-- start
-- source
begin;
insert into ticket values (1, 'again'), (4, 'new') on conflict (id) do update set state = excluded.state;
with gone as (delete from ticket where id = 2 returning *) insert into ticket select id + 10, state from gone;
savepoint doubt;
delete from ticket;
rollback to doubt;
update open_ticket set state = 'seen' where id = 3;
copy ticket from stdin;
5	copied
\.
commit;
