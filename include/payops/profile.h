/*
 * A profile says how one statement format maps to uniform lines (docs/profiles.md). It is checked in full when it is
 * made and never changes afterwards, so threads may share it. The caller frees it.
 */
#pragma once

#include <glib.h>

typedef struct Profile Profile;

/* The built-in profile of this name, or else the profile in this file. PAYOPS_ERROR_USAGE if there is neither. */
Profile *profile_load(const char *name_or_path, GError **error);

/* A profile from its text, as the database stores it. Messages call it `name`. */
Profile *profile_parse(const char *name, const char *text, GError **error);

void profile_free(Profile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The names of the built-in profiles, sorted. The caller frees the array. */
GStrv profile_builtin_names(void);

/* A built-in's name, the name given to profile_parse, or a file's name without its folder and extension. */
const char *profile_name(const Profile *profile);

/* One line that says what the format is; may be empty. */
const char *profile_about(const Profile *profile);

/* The text that the profile was made from. */
const char *profile_text(const Profile *profile);

/* The zone in which the format writes its times, or NULL if that is up to the channel. The profile owns it. */
GTimeZone *profile_zone(const Profile *profile);
