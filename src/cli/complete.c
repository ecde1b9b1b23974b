/*
 * Shell completion, from the descriptors alone: it never opens a database. The first line printed is "words", "files"
 * or "folders", for what the shell should add, then a tab and the word that is being typed. Each further line is a
 * whole word, a tab, and what it means.
 */
#include <string.h>

#include "invocation.h"
#include "payops/filter.h"
#include "payops/money.h"
#include "payops/profile.h"

#define ZONE_TABLE "/usr/share/zoneinfo/zone.tab"

typedef struct {
    const char *typed;
    const char *lead; /* what stands before a value in the same word, as "--format=" does */
    const char *kind;
    GString *offers;
    const Screen *screen; /* the one that the line has named, if any */
} Completion;

static void offer(Completion *completion, const char *word, const char *help)
{
    g_autofree char *whole = g_strconcat(completion->lead, word, NULL);
    /* A value with a space would need the filter's quotes inside the shell's. */
    if (g_str_has_prefix(whole, completion->typed) && !strchr(whole, ' '))
        g_string_append_printf(completion->offers, "%s\t%s\n", whole, help ? _(help) : "");
}

static void offer_all(Completion *completion, const char *const *words)
{
    for (; words && *words; words++)
        offer(completion, *words, NULL);
}

static void offer_screens(Completion *completion)
{
    for (const Screen *const *screen = screen_all(); *screen; screen++)
        offer(completion, (*screen)->name, (*screen)->help);
}

static void offer_filters(Completion *completion)
{
    if (!completion->screen || completion->screen->is_overview)
        return;
    Listing listing = listing_declared(completion->screen);
    g_auto(GStrv) terms = filter_complete(&listing, completion->typed);
    offer_all(completion, (const char *const *)terms);
}

static void offer_zones(Completion *completion)
{
    g_autofree char *table = NULL;
    g_auto(GStrv) lines = g_strsplit(g_file_get_contents(ZONE_TABLE, &table, NULL, NULL) ? table : "", "\n", 0);
    offer(completion, "UTC", NULL);
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", 0);
        if (**line != '#' && g_strv_length(cells) > 2)
            offer(completion, cells[2], NULL);
    }
}

static void offer_currencies(Completion *completion)
{
    gsize count = 0;
    const Currency *currencies = currency_all(&count);
    for (gsize i = 0; i < count; i++)
        offer(completion, currencies[i].code, NULL);
}

/* What a word of a usage line stands for. In lower case it stands for itself, or for each of a|b. */
static void offer_placeholder(Completion *completion, const char *placeholder)
{
    g_auto(GStrv) choices = NULL;
    if (g_str_has_prefix(placeholder, "FILE")) {
        completion->kind = "files";
    } else if (g_str_equal(placeholder, "DIR")) {
        completion->kind = "folders";
    } else if (g_str_equal(placeholder, "PROFILE")) {
        completion->kind = "files";
        choices = profile_builtin_names();
    } else if (g_str_equal(placeholder, "ZONE")) {
        offer_zones(completion);
    } else if (g_str_equal(placeholder, "SCREEN")) {
        offer_screens(completion);
    } else if (g_str_has_prefix(placeholder, "FILTER")) {
        offer_filters(completion);
    } else if (g_ascii_islower(*placeholder)) {
        choices = g_strsplit(placeholder, "|", 0);
    }
    offer_all(completion, (const char *const *)choices);
}

/* The forms that a command's words can take: its usage without options and brackets, parted at each bar. */
static GStrv forms_of(const Command *command)
{
    g_auto(GStrv) parts = g_strsplit(command->usage ? command->usage : "", " ", 0);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (GStrv part = parts; *part; part++) {
        const char *option = g_strrstr(*part, "--");
        g_autofree char *name = option ? g_strndup(option + 2, strcspn(option + 2, "]")) : NULL;
        if (!name)
            g_string_append_printf(kept, "%s ", *part);
        else if (option_takes_value(name) && part[1])
            part++;
    }
    g_string_replace(kept, "[", "", 0);
    g_string_replace(kept, "]", "", 0);
    return g_strsplit(kept->str, "|", 0);
}

/* Offers what follows `words` in this form, if they fit it. A placeholder that ends in … repeats. */
static void offer_form(Completion *completion, char *form, const char *const *words)
{
    g_auto(GStrv) parts = g_regex_split_simple(" +", g_strstrip(form), 0, 0);
    GStrv part = parts;
    for (; *part && *words; words++) {
        if (g_ascii_islower(**part) && !g_str_equal(*part, *words))
            return;
        if (g_str_equal(*part, "SCREEN"))
            completion->screen = screen_find(*words);
        part += !g_str_has_suffix(*part, "…");
    }
    if (*part)
        offer_placeholder(completion, *part);
}

static void offer_first_words(Completion *completion)
{
    offer_screens(completion);
    g_autofree char *last = NULL;
    for (const Command *const *command = commands; *command; command++) {
        char *first = g_strndup((*command)->name, strcspn((*command)->name, " "));
        if (!screen_find(first) && g_strcmp0(first, last) != 0)
            offer(completion, first, command_under(*command, first) ? NULL : (*command)->help);
        g_free(last);
        last = first;
    }
}

static void offer_second_words(Completion *completion, const char *first, gboolean for_help)
{
    const Screen *screen = completion->screen;
    if (screen && !screen->is_overview && !for_help)
        offer(completion, "list", N_("Print a screen's rows"));
    if (screen && !for_help)
        offer(completion, "show", N_("Print one record, with its sections"));
    for (const Action *action = screen ? screen->actions : NULL; action && action->verb; action++)
        offer(completion, action->verb, action->help);
    for (const Command *const *command = commands; *command; command++)
        if (command_under(*command, first))
            offer(completion, command_under(*command, first), (*command)->help);
}

static void offer_words(Completion *completion, const char *const *words)
{
    gboolean for_help = g_strcmp0(*words, "help") == 0;
    words += for_help;
    if (!*words) {
        offer_first_words(completion);
        if (!for_help)
            offer(completion, "help", N_("Describe a command, a screen or an action"));
        return;
    }
    guint used = 0;
    const Command *command = command_find(words, &used);
    completion->screen = command ? NULL : screen_find(*words);
    if (!words[1])
        offer_second_words(completion, *words, for_help);
    if (for_help)
        return;
    g_auto(GStrv) forms = command ? forms_of(command) : NULL;
    for (GStrv form = forms; form && *form; form++)
        offer_form(completion, *form, words + used);
    if (command || !completion->screen)
        return;
    /* Right after a screen's name, its verbs would be lost among the fields. */
    const Action *action = words[1] ? action_find(completion->screen, words[1]) : NULL;
    if (words[1] ? !g_str_equal(words[1], "show") && !(action && action->rowless) : !completion->offers->len)
        offer_filters(completion);
}

static void add_options(GArray *all, const Option *options)
{
    for (; options && options->name; options++)
        g_array_append_val(all, *options);
}

/* An array of Option: those that may go with `words`. */
static GArray *options_for(const char *const *words)
{
    GArray *all = g_array_new(TRUE, TRUE, sizeof(Option));
    guint used = 0;
    const Command *command = command_find(words, &used);
    const Screen *screen = *words && !command ? screen_find(*words) : NULL;
    const char *verb = screen && words[1] ? words[1] : "";
    const Action *action = screen ? action_find(screen, verb) : NULL;
    for (const Field *field = action ? action->fields : NULL; field && field->name; field++) {
        g_autofree char *name = option_of_field(field);
        Option option = {g_intern_string(name), "VALUE", field->title, field->values};
        g_array_append_val(all, option);
    }
    if (command)
        add_options(all, command->options);
    else if (action)
        add_options(all, action_options);
    else if (g_str_equal(verb, "show"))
        add_options(all, show_options);
    else
        add_options(all, g_str_equal(verb, "list") ? list_options : console_options);
    add_options(all, common_options);
    return all;
}

static void offer_value(Completion *completion, const Option *options, const char *name)
{
    while (options->name && !(options->value && g_str_equal(options->name, name)))
        options++;
    if (options->values)
        offer_all(completion, options->values);
    else if (g_strcmp0(options->name, "currency") == 0)
        offer_currencies(completion);
    else if (options->name)
        offer_placeholder(completion, options->value);
}

/* `given` is all between the program's name and the word that is being typed. */
static void offer_after(Completion *completion, const char *const *given)
{
    g_autoptr(GStrvBuilder) plain = g_strv_builder_new();
    const char *awaited = NULL;
    for (const char *const *word = given; *word; word++) {
        if (awaited)
            awaited = NULL;
        else if (!g_str_has_prefix(*word, "--"))
            g_strv_builder_add(plain, *word);
        else if (option_takes_value(*word + 2))
            awaited = *word + 2;
    }
    g_auto(GStrv) words = g_strv_builder_end(plain);
    g_autoptr(GArray) all = options_for((const char *const *)words);
    const Option *options = (const Option *)all->data;
    const char *typed = completion->typed;
    if (awaited) {
        offer_value(completion, options, awaited);
    } else if (g_str_has_prefix(typed, "--") && strchr(typed, '=')) {
        g_autofree char *name = g_strndup(typed + 2, strcspn(typed + 2, "="));
        g_autofree char *lead = g_strconcat("--", name, "=", NULL);
        completion->lead = lead;
        offer_value(completion, options, name);
        completion->lead = "";
    } else if (g_str_has_prefix(typed, "--") || g_str_equal(typed, "-")) {
        for (; options->name; options++) {
            g_autofree char *word = g_strconcat("--", options->name, NULL);
            if (!g_strv_contains(given, word))
                offer(completion, word, options->help);
        }
    } else {
        offer_words(completion, (const char *const *)words);
    }
}

/* The last word may be empty or inside a quote, so it is parsed with a mark at its end. NULL if it cannot be read. */
static GStrv split_line(const char *line)
{
    for (const char *const *end = WORDS("$", "$'", "$\""); *end; end++) {
        g_autofree char *closed = g_strconcat(line, *end, NULL);
        int count = 0;
        GStrv words = NULL;
        if (!g_shell_parse_argv(closed, &count, &words, NULL))
            continue;
        if (g_str_has_suffix(words[count - 1], "$"))
            *strrchr(words[count - 1], '$') = '\0';
        return words;
    }
    return NULL;
}

void complete_line(const char *line)
{
    g_auto(GStrv) words = split_line(line);
    guint count = words ? g_strv_length(words) : 0;
    if (count < 2 || strchr(words[count - 1], '\n'))
        return;
    g_autofree char *typed = g_steal_pointer(&words[count - 1]);
    g_autoptr(GString) offers = g_string_new(NULL);
    Completion completion = {typed, "", "words", offers};
    if (g_strv_contains(WORDS("<", ">", ">>", "2>"), words[count - 2]))
        completion.kind = "files";
    else
        offer_after(&completion, (const char *const *)words + 1);
    printf("%s\t%s\n%s", completion.kind, typed, offers->str);
}
