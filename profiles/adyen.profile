[profile]
about = Adyen settlement details report, one file for each batch (CSV)
optional = refund_no
# Adyen fills an empty Modification Merchant Reference with <auto>, and shops often repeat the order's number in it.
no_id = <auto>
distinct_refund_no = true

[columns]
kind = Type
order_no = Merchant Reference
channel_ref = Psp Reference
amount = Gross Credit (GC) - Gross Debit (GC)
currency = Gross Currency
fee = Commission (NC) + Markup (NC) + Scheme Fees (NC) + Interchange (NC)
fee_currency = Net Currency
settled_amount = Net Credit (NC) - Net Debit (NC) + Commission (NC) + Markup (NC) + Scheme Fees (NC) + Interchange (NC)
settled_currency = Net Currency
occurred_at = Creation Date
zone = TimeZone

[refund]
refund_no = Modification Merchant Reference
channel_ref = Modification Reference
amount = Gross Debit (GC) - Gross Credit (GC)
settled_amount = Net Debit (NC) - Net Credit (NC) - Commission (NC) - Markup (NC) - Scheme Fees (NC) - Interchange (NC)

[dispute]
channel_ref = Modification Reference | Psp Reference

# Most of these have only a net side, from which their fees are already taken.
[payout, fee, other, balance]
channel_ref = Psp Reference | Modification Reference
amount = Gross Credit (GC) - Gross Debit (GC) | Net Credit (NC) - Net Debit (NC) + Commission (NC) + Markup (NC) + Scheme Fees (NC) + Interchange (NC)
currency = Gross Currency | Net Currency

[kinds]
payment = Settled
refund = Refunded
dispute = Chargeback, ChargebackReversed, SecondChargeback
payout = MerchantPayout, BankInstructionReturned, MerchantPayin, PaidOut, PaidOutReversed
fee = Fee, MiscCosts, PaymentCost, InvoiceDeduction, AuthorisationSchemeFee
# What one batch carries over to the next stays at Adyen.
balance = Balancetransfer
other = *

# CST and IST are left out, since each names several zones; the channel's own zone decides them.
[zones]
-08:00 = PST
-07:00 = PDT, MST
-06:00 = MDT
-05:00 = EST, CDT
-04:00 = EDT
-03:00 = BRT
+00:00 = WET
+01:00 = CET, BST, WEST
+02:00 = CEST, EET
+03:00 = EEST
+08:00 = SGT, HKT, AWST
+09:00 = JST, KST
+10:00 = AEST
+11:00 = AEDT
+12:00 = NZST
+13:00 = NZDT

[total net credits less net debits]
sum = Net Credit (NC) - Net Debit (NC)
