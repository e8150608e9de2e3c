-- Two tables refer to each other, at load and live, and neither constraint can be deferred.
-- both
create table team (id int primary key, lead_id int not null);
create table member (id int primary key, team_id int not null references team);
alter table team add foreign key (lead_id) references member;
-- source
with t as (insert into team values (1, 10), (2, 20)) insert into member values (10, 1), (20, 2), (21, 2);
-- start
-- stop
-- source
with t as (insert into team values (3, 30)) insert into member values (30, 3);
with t as (delete from team where id = 1) delete from member where id = 10;
update team set lead_id = 21 where id = 2;
delete from member where id = 20;
-- start
