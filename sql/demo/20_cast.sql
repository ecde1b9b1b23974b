-- Who is there before the first sale: logins, channels, merchants and buyers.

insert into demo.product (number, merchant, currency, subject, price)
select row_number() over () - 1, p.* from (values
    ('云南茶业', 'CNY', '普洱熟茶 357g', 128),
    ('云南茶业', 'CNY', '滇红金针 礼盒', 268),
    ('老街面馆', 'CNY', '红烧牛肉面', 32),
    ('老街面馆', 'CNY', '双人套餐', 76),
    ('青禾书店', 'CNY', '《城南旧事》', 39.8),
    ('青禾书店', 'CNY', '文具礼包', 58),
    ('远山户外', 'CNY', '冲锋衣', 699),
    ('星河数码', 'CNY', '无线耳机', 459),
    ('Kettle & Bean 咖啡', 'CNY', 'Flat white', 36),
    ('Kettle & Bean 咖啡', 'CNY', '挂耳咖啡 10 包', 69),
    ('Harbor Light Press', 'USD', 'Annual subscription', 45.5),
    ('Atelier Zoë', 'USD', 'Linen notebook', 24)
) p;

insert into demo.party (name, number, role, currency)
select merchant, min(number), 'merchant', currency from demo.product group by merchant, currency
union all
select demo.person(n, 'CNY'), n, 'saver', 'CNY' from generate_series(0, 5) n
union all
select demo.person(6 + n, 'CNY'), n, 'buyer', 'CNY' from generate_series(0, 17) n
union all
select demo.person(n, 'USD'), n, 'buyer', 'USD' from generate_series(0, 6) n
union all
select demo.person(24, 'CNY'), 0, 'suspect', 'CNY';

create procedure demo.add_logins()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    login record;
begin
    for login in
        select * from (values
            ('viewer', 'payops_viewer'), ('ops', 'payops_operator'), ('oncall', 'payops_oncall'),
            ('finance', 'payops_approver'), ('finance2', 'payops_approver'), ('admin', 'payops_admin'),
            ('worker', 'payops_worker')
        ) l (name, role)
    loop
        execute format('create role %I login in role %I', login.name, login.role);
    end loop;
end $$;

create procedure demo.add_channels()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    zone constant text := current_setting('TimeZone');
    director constant text := session_user;
begin
    perform demo.become('admin');
    perform payops.add_channel('wechat', 'wechat', zone, 'CNY');
    perform payops.add_channel('alipay', 'csv', zone, 'CNY');
    perform payops.add_channel('stripe', 'csv', zone, 'USD');
    perform demo.become(director);
end $$;

create procedure demo.open_accounts()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    party demo.party;
begin
    for party in select * from demo.party p order by p.role desc, p.currency, p.number loop
        party.owner := pay.create_user(demo.request(), party.name);
        party.account := pay.open_account(demo.request(), party.owner,
            case party.role when 'merchant' then 'merchant' else 'wallet' end, party.currency);
        if party.role <> 'buyer' then
            perform pay.link_account(demo.request(), party.account, 'bank',
                case party.currency when 'CNY' then '招商银行' else 'First Harbor Bank' end,
                (1000 + demo.pick(party.number, 6, 9000))::text);
        end if;
        update demo.party p set owner = party.owner, account = party.account where p.name = party.name;
    end loop;
end $$;
