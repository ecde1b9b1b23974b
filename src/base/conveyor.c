#include "payops/conveyor.h"

struct Conveyor {
    ConveyorFunc work;
    void *data;
    GThreadPool *thread;
    GAsyncQueue *done;
    GQueue items;
    gint has_stopped;
    GError *error; /* the thread's, until `done` has told of it */
};

static void work_on(void *item, void *data)
{
    Conveyor *conveyor = data;
    if (g_atomic_int_get(&conveyor->has_stopped))
        return;
    gboolean ok = conveyor->work(item, conveyor->data, &conveyor->error);
    if (!ok)
        g_atomic_int_set(&conveyor->has_stopped, TRUE);
    g_async_queue_push(conveyor->done, ok ? item : &conveyor->error);
}

Conveyor *conveyor_new(ConveyorFunc work, void *data)
{
    Conveyor *conveyor = g_new(Conveyor, 1);
    *conveyor = (Conveyor){.work = work, .data = data, .done = g_async_queue_new()};
    conveyor->thread = g_thread_pool_new(work_on, conveyor, 1, TRUE, NULL);
    return conveyor;
}

void conveyor_free(Conveyor *conveyor, GDestroyNotify free_item)
{
    g_thread_pool_free(conveyor->thread, TRUE, TRUE);
    g_async_queue_unref(conveyor->done);
    g_queue_clear_full(&conveyor->items, free_item);
    g_clear_error(&conveyor->error);
    g_free(conveyor);
}

void conveyor_push(Conveyor *conveyor, void *item)
{
    g_queue_push_tail(&conveyor->items, item);
    g_thread_pool_push(conveyor->thread, item, NULL);
}

guint conveyor_length(const Conveyor *conveyor)
{
    return conveyor->items.length;
}

void *conveyor_pop(Conveyor *conveyor, GError **error)
{
    if (g_async_queue_pop(conveyor->done) != &conveyor->error)
        return g_queue_pop_head(&conveyor->items);
    g_propagate_error(error, g_steal_pointer(&conveyor->error));
    return NULL;
}
