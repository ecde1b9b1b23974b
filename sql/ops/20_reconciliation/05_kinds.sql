-- The kinds of record that statements are matched with, and the types of error for lines that move cash without one.

-- `moment` is the view's column that puts a record on its day.
create or replace function payops.record_kinds() returns table (kind text, view_name text, moment text)
language sql immutable
begin atomic
    values ('payment', 'orders', 'paid_at'), ('refund', 'refunds', 'refunded_at'), ('payout', 'payouts', 'paid_at');
end;

-- Those whose records the source can list by channel and day.
create or replace function payops.dated_kinds() returns table (kind text, view_name text, moment text)
language sql stable
begin atomic
    select * from payops.record_kinds() k
    where payops.source_has(k.view_name, 'channel') and payops.source_has(k.view_name, k.moment);
end;

create or replace function payops.screen_of(kind text) returns text
language sql immutable
return case kind when 'payment' then 'orders' when 'refund' then 'refunds' when 'payout' then 'payouts'
    when 'account' then 'accounts' end;

-- What a record does to the money at its channel.
create or replace function payops.sign_of(kind text) returns integer
language sql immutable
return case kind when 'payment' then 1 else -1 end;

-- The letters of packs and of a run's keys, which src/recon/entry.h writes.
create or replace function payops.kind_of_letter(letter text) returns text
language sql immutable
return case letter when 'p' then 'payment' when 'r' then 'refund' when 'y' then 'payout' when 'l' then 'line' end;

create or replace function payops.letter_of_kind(kind text) returns text
language sql immutable
return case kind when 'payout' then 'y' else left(kind, 1) end;

-- The type of the cash line whose pot an error's or an adjustment's `subject` is, or null. A recovery has it too.
create or replace function payops.cash_type(subject text) returns text
language sql immutable
return case when split_part(subject, ':', 1) in ('settlement', 'channel_fee', 'dispute', 'other_movement')
    then split_part(subject, ':', 1) end;

-- The screen that has an error's record, or null where there can be none.
create or replace function payops.record_screen(kind text, type text, subject text) returns text
language sql immutable
return case when type <> 'platform_missing' and not starts_with(subject, 'settlement:') then payops.screen_of(kind) end;

grant execute on function payops.screen_of(text), payops.sign_of(text), payops.kind_of_letter(text),
    payops.record_screen(text, text, text) to payops_viewer;
