-- Large values of other types, one of them made of nothing but characters that need escaping.
-- both
create table blob (id int primary key, bytes bytea, doc jsonb, list int[], body text);
-- source
insert into blob (id, bytes) select 1, string_agg(sha512(int4send(i)), '') from generate_series(1, 50000) i;
insert into blob (id, body) values (2, repeat(E'\\\t\n"', 500000));
-- start
-- source
insert into blob (id, doc, list) select 3, jsonb_agg(md5(i::text)), array_agg(i) from generate_series(1, 50000) i;
update blob set body = body || 'x', bytes = bytes || '\x00';
