-- Every key moves onto its neighbour's, under a deferrable key and under a unique index.
-- both
create table seat (n int primary key deferrable, guest text not null unique);
create table slot (n int not null, guest text);
create unique index on slot (n);
-- source
insert into seat select i, 'guest ' || i from generate_series(1, 50) i;
insert into slot select n, guest from seat;
-- start
-- source
update seat set n = n + 1;
update slot set n = -n;
update slot set n = 1 - n;
