-- The target's constraint fails only at COMMIT, where no row is named.
-- both
create table visit (id int primary key, room int);
-- target
create table room (id int primary key);
insert into room values (1);
alter table visit add foreign key (room) references room deferrable initially deferred;
-- start
-- source
insert into visit select i, case i when 70 then 2 else 1 end from generate_series(1, 100) i;
-- expect
select count(*) = 99 from visit;
-- target
insert into room values (2);
