create table product (
    sku text primary key,
    name text not null,
    cost numeric(8, 2) not null
);
create table price (
    sku text references product,
    store_id integer,
    amount numeric(8, 2) not null,
    primary key (sku, store_id)
);

-- Each branch numbers its sales from 1, so here `branch` is a part of both keys.
create table sale (
    branch text,
    sale_id bigint,
    sold_at timestamptz not null,
    primary key (branch, sale_id)
);
create table sale_line (
    branch text,
    sale_id bigint,
    line integer,
    sku text not null,
    amount numeric(8, 2) not null,
    primary key (branch, sale_id, line),
    foreign key (branch, sale_id) references sale
);

insert into product values ('tea', 'Green tea', 1.10), ('jam', 'Plum jam', 1.80);
insert into price values ('tea', 7, 2.50), ('jam', 7, 3.90), ('tea', 8, 2.75);
