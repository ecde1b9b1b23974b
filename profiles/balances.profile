[profile]
about = A channel's report on virtual accounts, for payops balances check
optional = channel_ref, currency, occurred_at

[columns]
kind = kind
order_no = account
channel_ref = ref
amount = amount
currency = currency
occurred_at = occurred_at

[kinds]
balance = balance
other = transaction
