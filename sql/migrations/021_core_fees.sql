-- What merchants pay the platform.

insert into pay.platform_kind (kind, code, name, debit_normal) values ('fee_income', 'earned', 'Fee income', false);

create sequence pay.fee_schedule_number;

-- Rows are only added. The one in force is the last to have started, and of two that start together the newer.
create table pay.fee_schedule (
    id bigint primary key,
    created_at timestamptz not null,
    starts_at timestamptz not null,
    account_id text collate "C" not null,
    currency text collate "C" not null,
    rate numeric check (rate between 0 and 100),
    fixed numeric check (fixed >= 0 and fixed < 'Infinity'),
    minimum numeric check (minimum >= 0 and minimum < 'Infinity'),
    cap numeric check (cap >= coalesce(minimum, 0) and cap < 'Infinity'),
    rounding text check (rounding in ('half_up', 'half_even', 'up', 'down')),
    ticket text,
    check (num_nulls(rate, fixed, rounding) in (0, 3))
);
comment on column pay.fee_schedule.account_id is '* for the default of the currency.';
comment on column pay.fee_schedule.rate is 'In percent. Null in a row that only ends the schedule before it.';
create index fee_schedule_in_force on pay.fee_schedule (account_id, currency, starts_at, id);

alter table pay.order add column merchant_fee numeric,
    add constraint order_merchant_fee check (merchant_fee between 0 and amount);
comment on column pay.order.merchant_fee is 'What the payee was charged with the payment, in the currency''s decimals.';
