-- The same accounts in pgledger, under the same ids.
insert into pgledger_accounts (
    id, name, currency, balance, allow_negative_balance, allow_positive_balance, created_at, updated_at
)
select id, name, currency, balance, false, true, now(), now() from payops_source.accounts where kind = 'wallet';
grant select, insert, update on all tables in schema public to pay_app;
