#include "contract.h"

#include "payops/screen.h"

/* clang-format off */
#define UNIT "(in)?(cents?|minor|minorunits?|fen)?"
#define AT "(at|on|time|date|ts|ms|atms|utc|atutc)?"

#define ID(also) {"id", HOLDS_KEY, REQUIRED, also}
#define CREATED {"created_at", HOLDS_TIME, REQUIRED, "(created?|inserted|creation|placed)" AT "|gmtcreate|ctime"}
#define STATUS(need) {"status", HOLDS_STATUS, need, "(order|payment|pay|refund|trade)?(status|state)(code)?|phase"}
#define AMOUNT(need) {"amount", HOLDS_MONEY, need, "amount" UNIT "|cents"}
/* Beside each other, these two must not be mistaken: an order may count its refunds, and a refund repeat its order. */
#define ORDER_AMOUNT {"amount", HOLDS_MONEY, REQUIRED, "(amount|total|totalamount|totalfee|gross)" UNIT "|cents"}
#define REFUND_AMOUNT {"amount", HOLDS_MONEY, REQUIRED, "(amount|refundamount|refundfee)" UNIT "|cents"}
#define CURRENCY(need) {"currency", HOLDS_CURRENCY, need, "currencycode|ccy|curr?"}
#define UPDATED {"updated_at", HOLDS_TIME, OPTIONAL, "(updated?|modified)" AT "|gmtmodified"}
#define ACCOUNT(need) {"account_id", HOLDS_KEY, need, "account|wallet(id)?"}
#define AT_A_CHANNEL \
    {"channel", HOLDS_KEY, TO_RECONCILE, \
     "(pay|payment)?(channel|gateway|provider|processor)(name|code)?|psp|acquirer"}, \
    {"channel_ref", HOLDS_KEY, OPTIONAL, \
     "(channel|gateway|provider|processor|psp)(ref|reference|txnid|transactionid)"}, \
    {"charged", HOLDS_MONEY}, \
    {"fee", HOLDS_MONEY, OPTIONAL, "(channel|gateway|provider|processor|psp)?fee" UNIT}, \
    {"fee_currency", HOLDS_CURRENCY}

const ContractView contract_views[] = {
    {"orders", (const Part[]){
        ID("order(id|no|number)|outtradeno"), CREATED, STATUS(REQUIRED), ORDER_AMOUNT, CURRENCY(REQUIRED),
        AT_A_CHANNEL,
        {"paid_at", HOLDS_TIME, TO_RECONCILE, "(paid|pay|captured|succeeded|success)" AT},
        {"payer", HOLDS_KEY, OPTIONAL, "(payer|customer|buyer|user)(id)?"},
        {"payee", HOLDS_KEY, OPTIONAL, "(payee|merchant|seller)(id)?"},
        {"trace_id", HOLDS_KEY}, UPDATED, {0}},
     WORDS("pending", "processing", "succeeded", "failed", "closed", "refund_pending", "refunded")},
    {"refunds", (const Part[]){
        ID("refund(id|no|number)|outrefundno"),
        {"order_id", HOLDS_KEY, REQUIRED, "(order|payment|charge)(id|no|number)?|outtradeno"},
        CREATED, STATUS(REQUIRED), REFUND_AMOUNT, CURRENCY(REQUIRED), AT_A_CHANNEL,
        {"refunded_at", HOLDS_TIME, TO_RECONCILE, "(refunded|succeeded|success|completed)" AT}, UPDATED, {0}},
     WORDS("processing", "succeeded", "failed")},
    {"payouts", (const Part[]){
        ID("(payout|withdrawal)(id|no|number)|outbillno"), CREATED, STATUS(REQUIRED), AMOUNT(REQUIRED),
        CURRENCY(REQUIRED), ACCOUNT(OPTIONAL), AT_A_CHANNEL,
        {"sent_at", HOLDS_TIME, OPTIONAL, "(sent|submitted)" AT},
        {"paid_at", HOLDS_TIME, TO_RECONCILE, "(paid|settled|succeeded|success|completed)" AT}, UPDATED, {0}},
     WORDS("pending", "processing", "succeeded", "failed", "closed")},
    {"accounts", (const Part[]){
        ID("account(id|no|number)"), CURRENCY(REQUIRED), {"balance", HOLDS_MONEY, REQUIRED, "balance" UNIT},
        {"held", HOLDS_MONEY, OPTIONAL, "(held|frozen|reserved)(amount)?" UNIT}, {"name", HOLDS_ANY},
        {"owner", HOLDS_ANY, OPTIONAL, "(owner|user|customer)id"}, {"kind", HOLDS_ANY, OPTIONAL, "(account)?type"},
        {"channel", HOLDS_KEY}, STATUS(OPTIONAL), {0}},
     WORDS("active", "frozen")},
    {"flows", (const Part[]){
        ID("(flow|entry)id"), ACCOUNT(REQUIRED), CREATED, AMOUNT(REQUIRED), CURRENCY(REQUIRED),
        {"balance_after", HOLDS_MONEY, OPTIONAL, "(balanceafter|runningbalance)" UNIT},
        {"ref", HOLDS_KEY, OPTIONAL, "reference"}, {"kind", HOLDS_ANY, OPTIONAL, "(flow|entry)(kind|type)"},
        {"side", HOLDS_ANY}, {"account_kind", HOLDS_ANY}, {"channel", HOLDS_KEY}, {0}}},
    {"postings", (const Part[]){
        {"kind", HOLDS_STATUS, REQUIRED}, {"ref", HOLDS_KEY, REQUIRED}, {"channel", HOLDS_KEY, REQUIRED},
        {"posted_at", HOLDS_TIME, REQUIRED}, AMOUNT(REQUIRED), {0}}},
    {"reservations", (const Part[]){
        ID("(reservation|hold)id"), CREATED, STATUS(REQUIRED), {"xid", HOLDS_KEY, OPTIONAL, "gid"},
        {"order_id", HOLDS_KEY}, {"payout_id", HOLDS_KEY, OPTIONAL, "withdrawalid"}, ACCOUNT(OPTIONAL),
        AMOUNT(OPTIONAL), CURRENCY(OPTIONAL),
        {"deadline", HOLDS_TIME, OPTIONAL, "expires?" AT}, {"decision", HOLDS_STATUS}, UPDATED, {0}},
     WORDS("try", "confirmed", "cancelled")},
    {"messages", (const Part[]){
        ID("(message|event)id"), CREATED, STATUS(REQUIRED), {"ref", HOLDS_KEY, OPTIONAL, "aggregateid"},
        {"topic", HOLDS_ANY, OPTIONAL, "eventtype"}, {"attempts", HOLDS_COUNT, OPTIONAL, "retries|retrycount"},
        {"next_at", HOLDS_TIME, OPTIONAL, "next(attempt|retry)" AT}, {"last_error", HOLDS_ANY}, UPDATED, {0}},
     WORDS("pending", "sent", "dead")},
    {"history", (const Part[]){
        {"entity", HOLDS_STATUS, REQUIRED}, {"ref", HOLDS_KEY, REQUIRED}, CREATED, {"event", HOLDS_ANY, REQUIRED},
        {"detail", HOLDS_ANY}, {0}}},
    {"conflicts", (const Part[]){
        ID(NULL), CREATED, {"kind", HOLDS_STATUS, REQUIRED}, {"ref", HOLDS_KEY, REQUIRED},
        {"channel", HOLDS_KEY, REQUIRED}, {"channel_ref", HOLDS_KEY, REQUIRED}, AMOUNT(REQUIRED), CURRENCY(REQUIRED),
        {0}}},
    {"violations", (const Part[]){
        {"invariant", HOLDS_ANY, REQUIRED}, {"ref", HOLDS_ANY, REQUIRED}, {"detail", HOLDS_ANY, REQUIRED}, {0}}},
    {"statuses", (const Part[]){
        {"entity", HOLDS_STATUS, REQUIRED}, STATUS(REQUIRED), {"state", HOLDS_STATUS, REQUIRED}, {0}}},
    {0},
};
/* clang-format on */

static const struct {
    const char *const *classes;
    const char *types;
} accepted[] = {
    [HOLDS_KEY] = {WORDS("text", "integer", "whole", "numeric", "uuid", "enum"), "text, bigint, uuid, enum"},
    [HOLDS_STATUS] = {WORDS("text", "integer", "whole", "enum", "flag"), "text, integer, enum, boolean"},
    [HOLDS_MONEY] = {WORDS("whole", "numeric", "decimal"), "numeric"},
    [HOLDS_TIME] = {WORDS("time", "zoneless"), "timestamptz, timestamp"},
    [HOLDS_CURRENCY] = {WORDS("text", "enum"), "text, enum"},
    [HOLDS_COUNT] = {WORDS("integer", "whole"), "integer"},
};

gboolean contract_accepts(Holds holds, const char *class)
{
    return holds == HOLDS_ANY || g_strv_contains(accepted[holds].classes, class);
}

const char *contract_types(Holds holds)
{
    return accepted[holds].types;
}
