-- Rowcast creates `product` and `price`.
create table sale (
    sale_id bigint generated always as identity primary key,
    sold_at timestamptz not null default now()
);
create table sale_line (
    sale_id bigint references sale on delete cascade,
    line integer,
    sku text not null,
    amount numeric(8, 2) not null,
    primary key (sale_id, line)
);
