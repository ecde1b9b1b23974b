[profile]
about = UnionPay ZM file: the zip, or the bare INN file
format = fixed
row_width = 607
files = INN*ZM_*
encoding = GB18030
currency = CNY
zone = +08:00
units = minor
minus = D
plus = C
time_layout = MMDDhhmmss

[fields]
time = 35, 10
gross = 66, 12
query_id = 87, 21
merchant_number = 112, 32
fee = 166, 13
type = 215, 2

[columns]
kind = type
order_no = merchant_number
channel_ref = query_id
amount = gross
fee = -fee
occurred_at = time

[refund]
order_no =
refund_no = merchant_number

[reversal]
amount = -gross

[kinds]
payment = 01
refund = 04
reversal = 31

# The summary's line is: 总计, count, then debit and credit for each of gross, fee and net.
[total 总计 笔数]
file = RD*
pattern = ^\s*总计\s+(\S+)

[total 总计 交易金额 借]
file = RD*
pattern = ^\s*总计\s+\S+\s+(\S+)
kinds = refund, reversal
sum = gross
units = major

[total 总计 交易金额 贷]
file = RD*
pattern = ^\s*总计(?:\s+\S+){2}\s+(\S+)
kinds = payment
sum = gross
units = major

[total 总计 费用]
file = RD*
pattern = ^\s*总计(?:\s+\S+){3}\s+(\S+)\s+(\S+)
sum = -fee
units = major
