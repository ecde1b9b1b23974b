-- Payouts as a third kind of record, and the lines that move cash without one: settlements, fees and disputes.

alter table payops.batch_total drop constraint batch_total_kind_check,
    add check (kind in ('payment', 'refund', 'payout'));
alter table payops.statement_file drop constraint statement_file_kinds_check,
    add check (kinds <@ array['payment', 'refund', 'payout']);
alter table payops.conflict drop constraint conflict_kind_check, add check (kind in ('payment', 'refund', 'payout'));
-- The kind 'line' is that of a fee or another movement which can belong to no record.
alter table payops.error drop constraint error_kind_check,
    add check (kind in ('payment', 'refund', 'payout', 'line', 'account'));

-- Whether the line gives a number as ours.
alter type payops.record_line add attribute quoted boolean;

drop function if exists payops.run_watched(bigint, date);
drop function if exists payops.run_store(bigint, date, bytea, integer[], integer[], bytea, text[], text[]);

update payops.resolution set position = position + 2 where position >= 6;
insert into payops.resolution values
    ('book_settlement', 6, null, 'cash', 'bank', 'adjustment'),
    ('recover_loss', 7, 1, 'cash', 'loss', 'adjustment');

insert into payops.error_resolution
select t.error_type, r.name, r.name = any (t.advised)
from (values
    ('settlement', '{book_settlement,credit_account,claw_back,write_off,link,dismiss}'::text[],
        '{book_settlement}'::text[]),
    ('channel_fee', '{book_fee,credit_account,claw_back,dismiss}', '{book_fee}'),
    ('other_movement',
        '{book_fee,book_settlement,recover_loss,hold_for_refund,credit_account,take_as_income,release_refund,claw_back,
        write_off,dismiss}', '{}'),
    ('dispute', '{recover_loss}', '{recover_loss}'),
    ('platform_missing', '{book_settlement}', '{}'),
    ('recovery', '{book_settlement}', '{}')
) t (error_type, allowed, advised), unnest(t.allowed) r (name);

-- Home counts these apart, among however many other errors.
create index error_settlement on payops.error (id) where state = 'open' and type = 'settlement';
