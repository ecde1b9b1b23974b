-- 10,000 funded wallets. The nth has the id 'A' || lpad(n % 100 * 100000 + n, 7, '0'), which pgbench can work out.
do $$
declare
    account text;
    top_up text;
begin
    for n in 1..10000 loop
        account := pay.open_account(gen_random_uuid(), pay.create_user(gen_random_uuid(), 'User ' || n),
            'wallet', 'CNY');
        assert account = 'A' || lpad((n % 100 * 100000 + n)::text, 7, '0');
        top_up := pay.create_order(gen_random_uuid(), account, account, 1000000, 'CNY', 'top-up', 'bank');
        perform pay.report_success(gen_random_uuid(), 'payment', top_up, 'bank', top_up, 1000000, 'CNY');
        commit;
    end loop;
end $$;
