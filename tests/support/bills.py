"""Invented statements in each built-in format: one payment of 100.00 and one refund of 19.99, with what surrounds them."""

import io
import json
import zipfile


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


CSV = """\
kind,order_no,refund_no,channel_ref,status,amount,fee,currency,occurred_at
payment,A1,,C1,success,100.00,0.60,CNY,2026-03-04 10:00:00
refund,A1,R1,C2,success,19.99,-0.12,CNY,2026-03-04 11:00:00
payment,A2,,C3,failed,1234.50,,CNY,2026-03-14 12:00:00
payout,,,C4,success,-79.53,,CNY,2026-03-04 23:00:00
"""

WECHAT = """\ufeff\
交易时间,商户号,微信订单号,商户订单号,交易状态,货币种类,应结订单金额,微信退款单号,商户退款单号,退款金额,退款状态,商品名称,手续费,订单金额,申请退款金额
`2026-03-04 10:00:00,`19,`W1,`A1,`SUCCESS,`CNY,`90.00,`0,`0,`0.00,`,`\\"茶\\ 12\\\\,`0.60000,`100.00,`0.00
`2026-03-04 11:00:00,`19,`W1,`A1,`REFUND,`CNY,`0.00,`WR1,`R1,`18.00,`SUCCESS,`茶,`-0.12000,`0.00,`19.99
`2026-03-04 12:00:00,`19,`W1,`A1,`REFUND,`CNY,`0.00,`WR2,`R2,`1.00,`PROCESSING,`茶,`0.00000,`0.00,`1.00
`2026-03-04 13:00:00,`19,`W2,`A2,`REVOKED,`CNY,`0.00,`0,`0,`0.00,`,`茶,`0.00000,`0.00,`0.00
总交易单数,应结订单总金额,退款总金额,手续费总金额,订单总金额,申请退款总金额
`4.0,`90.00,`19.00,`0.48000,`100.00,`20.99
""".replace("\n", "\r\n")

WECHAT_OLD = """\
交易时间,微信订单号,商户订单号,交易状态,货币种类,总金额,微信退款单号,商户退款单号,退款金额,退款状态,手续费
`2026-03-04 10：00：00,`W1,`A1,`SUCCESS,`CNY,`100.00,`0,`0,`0,`,`0.6
`2026-03-04 11：00：00,`W1,`A1,`REFUND,`CNY,`0.00,`WR1,`R1,`19.99,`SUCCESS,`-0.12
总交易单数,总交易额,总退款金额,手续费总金额
`2,`100.0,`19.99,`0.48"""

ALIPAY = """\
#支付宝业务明细查询
#账号：[2088]
支付宝交易号,商户订单号,业务类型,商品名称,完成时间,订单金额（元）,商家实收（元）,退款批次号/请求号,服务费（元）,备注
Z1\t,A1\t,交易\t,"錦盒,2026-03-04 10:00:00,100.00,95.00,\t,-0.60,
Z1\t,A1\t,退款\t,錦盒,2026-03-04 11:00:00,-19.99,-19.99,R1\t,0.12,
#-----业务明细列表结束-----
#交易合计：1笔，商家实收共95.00元，商家优惠共5.00元
#退款合计：1笔，商家实收退款共-19.99元，商家优惠退款共0.00元
"""


def alipay(*details: str) -> bytes:
    """Its names are GBK, which zipfile cannot write: they replace ASCII ones of the same length."""
    files = {f"2088_NAME_{n}.csv": text.encode("gbk") for n, text in enumerate(details)}
    files["2088_NAME(sum).csv"] = "#支付宝业务汇总查询\n门店编号,订单金额（元）\n合计,80.01\n".encode("gbk")
    return zipped(files).replace(b"_NAME", "_明细".encode("gbk"))


def unionpay_row(kind: str, time: str, fen: int, theirs: str, ours: str, fee: str) -> bytes:
    row = bytearray(b" " * 607)
    for offset, text in {0: "S22 商户", 35: time, 66: f"{fen:012}", 87: theirs, 112: ours, 166: fee, 215: kind}.items():
        row[offset : offset + len(text.encode("gbk"))] = text.encode("gbk")
    return bytes(row) + b"\r\n"


UNIONPAY = (
    unionpay_row("01", "0304100000", 10000, "U1", "A1", "D000000000060")
    + unionpay_row("04", "0304110000", 1999, "U2", "R1", "C000000000012")
    + unionpay_row("31", "0304120000", 500, "U3", "A2", " 000000000000")
)
UNIONPAY_TOTALS = "   商户交易汇总表\r\n总计     3    24.99    100.00    0.60    0.12    0.00    74.53\r\n"


def unionpay(rows: bytes = UNIONPAY, totals: str = UNIONPAY_TOTALS) -> bytes:
    return zipped({"RD2010_80": totals.encode("gbk"), "INN26030488ZM_80": rows, "INN26030488ZME_80": b"other\r\n"})


STRIPE = """\
"balance_transaction_id","created_utc","currency","gross","fee","reporting_category","source_id","payment_intent_id","customer_facing_amount","customer_facing_currency","payment_metadata[cart]"
"txn_1","2026-03-04 02:00:00","usd","100.00","0.60","charge","ch_1","pi_1","100.00","usd","A1"
"txn_2","2026-03-04 03:00:00","usd","-19.99","-0.12","refund","re_1","pi_1","-19.99","usd","A1"
"txn_3","2026-03-04 04:00:00","usd","3.30","0.10","charge","ch_2",,"500","jpy","A2"
"txn_4","2026-03-04 05:00:00","usd","-3.30","15.00","dispute","du_1",,,,
"txn_5","2026-03-04 06:00:00","usd","-1.00","0.00","network_cost",,,,,
"""


def stripe_transaction(category: str, source: object, amount: int, fee: int, currency: str = "usd") -> dict[str, object]:
    return {"id": "txn_1", "reporting_category": category, "source": source, "amount": amount, "fee": fee,
            "currency": currency, "created": 1772589600, "status": "pending"}  # fmt: skip


STRIPE_RECORDS = [stripe_transaction("charge", "ch_1", 10000, 60), stripe_transaction("refund", "re_1", -1999, -12)]
STRIPE_JSON = json.dumps({"object": "list", "data": STRIPE_RECORDS, "has_more": False}, indent=1)

ADYEN = """\
Psp Reference,Merchant Reference,Creation Date,TimeZone,Type,Modification Reference,Gross Currency,Gross Debit (GC),Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Markup (NC),Scheme Fees (NC),Interchange (NC),Modification Merchant Reference
P1,A1,2026-03-04 03:00:00,CET,Settled,M1,EUR,,100,EUR,,99.4,,.3,0.1,0.2,<auto>
P1,A1,2026-07-04 03:00:00,CEST,Refunded,M2,EUR,19.99,,EUR,19.87,,-0.12,,,,A1
P2,A2,2026-03-04 03:00:00,PST,Settled,M3,JPY,,500,USD,,3.2,0.1,,,,
P2,A2,2026-03-04 04:00:00,CET,Refunded,M4,JPY,500,,USD,3.2,,,,,,R2
,,2026-03-05 00:00:00,CET,MerchantPayout,"TX1 batch 7, shop",,,,EUR,79.53,,,,,,
"""

SAMPLES: list[tuple[str, bytes]] = [
    ("csv", CSV.encode()),
    ("wechat", WECHAT.encode()),
    ("wechat", WECHAT_OLD.encode()),
    ("alipay", alipay(ALIPAY)),
    ("alipay", ALIPAY.encode("gbk")),
    ("unionpay", unionpay()),
    ("unionpay", UNIONPAY),
    ("stripe", STRIPE.encode()),
    ("stripe-json", STRIPE_JSON.encode()),
    ("adyen", ADYEN.encode()),
]
