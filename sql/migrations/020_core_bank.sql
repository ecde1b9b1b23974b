-- The platform's own money at its bank, which the channels' settlements raise.
insert into pay.platform_kind (kind, code, name, debit_normal, per_channel)
values ('bank', 'bank', 'Bank', true, false);
