[profile]
about = Any table with the uniform columns; only amount and an id are needed
optional = kind, status, order_no, refund_no, channel_ref, currency, fee, fee_currency, settled_amount, settled_currency, occurred_at

[columns]
kind = kind
status = status
order_no = order_no
refund_no = refund_no
channel_ref = channel_ref
amount = amount
currency = currency
fee = fee
fee_currency = fee_currency
settled_amount = settled_amount
settled_currency = settled_currency
occurred_at = occurred_at

[coverage]
payouts = with kind
