#include "device/queue.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/error.h"

enum {
  SPIN = 100 * MICROSECOND, // before sleeping, since waking a thread takes about half of that
  SHY_SPIN = 10 * MICROSECOND,
  SLOW_YIELD = 1 * MILLISECOND,
  SHY_TIME = 100 * MILLISECOND,
  MOST_PENDING = 1 << 16,
  THREAD_STACK = 8 << 20,
};

void queue_start(Queue *queue, uint32_t threads, void *(*worker)(void *), void *(*host_worker)(void *), void *context) {
  *queue = (Queue){PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, PTHREAD_COND_INITIALIZER, .context = context,
                   .crews = {{PTHREAD_COND_INITIALIZER, .most = threads, .body = worker},
                             {PTHREAD_COND_INITIALIZER, .most = 1, .body = host_worker}}};
}

bool queue_start_thread(void *(*body)(void *), void *context) {
  pthread_attr_t attributes;
  sigset_t blocked;
  sigfillset(&blocked);
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  pthread_t thread;
  bool started = pthread_create(&thread, &attributes, body, context) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

static void release(Operation *operation) {
  if (operation && !--operation->references) free(operation);
}

static bool is_ready(Operation *operation) {
  while (operation->awaited_count && operation->awaited[operation->awaited_count - 1]->done)
    release(operation->awaited[--operation->awaited_count]);
  return !operation->awaited_count;
}

static bool is_open(Operation *operation, bool on_host) {
  return operation->on_host == on_host && operation->claimed < operation->pieces &&
         operation->takers < LESSER(operation->most_takers, operation->pieces) && is_ready(operation);
}

static Stream *find_open(const Queue *queue, bool on_host) {
  Stream *stream = queue->busy;
  while (stream && !is_open(stream->first, on_host)) stream = stream->next;
  return stream;
}

// Gets one more thread to look for work.
static void rouse(Queue *queue, bool on_host) {
  Crew *crew = &queue->crews[on_host];
  if (!find_open(queue, on_host)) return;
  queue->epoch++;
  if (crew->spinning) return;
  if (crew->sleeping) pthread_cond_signal(&crew->wake);
  else if (crew->started == crew->most) return;
  else if (queue_start_thread(crew->body, queue->context)) crew->started++;
  else if (crew->started) crew->most = crew->started;
  else {
    notice("cannot start a thread; raise `ulimit -u`");
    _Exit(EXIT_HEDDLE);
  }
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot see that DL_DELETE has unlinked the stream
static void complete(Queue *queue, Operation *operation) {
  Stream *stream = operation->stream;
  if (!operation->pieces) operation->ended_at = clock_nanoseconds();
  if (operation->finish) operation->finish(operation);
  stream->first = operation->next;
  if (!stream->first) {
    stream->last = NULL;
    DL_DELETE(queue->busy, stream);
    if (stream->abandoned) free(stream);
  }
  free((void *)operation->awaited);
  operation->done = true;
  queue->pending--;
  if (queue->waiters && (operation->references > 1 || queue->pending == MOST_PENDING / 2))
    pthread_cond_broadcast(&queue->progress);
  release(operation);
}

// Markers have no work, and end as soon as they are ready.
static void complete_markers(Queue *queue) {
  for (Stream *stream = queue->busy; stream;) {
    if (stream->first->pieces || !is_ready(stream->first)) stream = stream->next;
    else {
      complete(queue, stream->first);
      stream = queue->busy;
    }
  }
}

// NOLINTEND(clang-analyzer-unix.Malloc)

// Some streams: one and perhaps those ordered with it or, where that is NULL, all of a device's.
typedef struct {
  const Stream *stream;
  bool related;
  uint32_t device;
} Selection;

static bool selects(Selection selection, const Stream *other) {
  const Stream *own = selection.stream;
  if (!own) return selection.device == QUEUE_EVERY_DEVICE || other->device == selection.device;
  return own == other || (selection.related && own->device == other->device &&
                          ((own->legacy && other->blocking) || (own->blocking && other->legacy)));
}

// References to the last operation of each selected stream, with room for one more.
static Operation **collect_last(Queue *queue, Selection selection, uint32_t *count) {
  Stream *other;
  uint32_t most;
  DL_COUNT(queue->busy, other, most);
  Operation **last = (Operation **)heap_allocate((most + 1) * sizeof(Operation *));
  *count = 0;
  DL_FOREACH(queue->busy, other) {
    if (!selects(selection, other)) continue;
    other->last->references++;
    last[(*count)++] = other->last;
  }
  return last;
}

static void sleep_until_progress(Queue *queue) {
  queue->waiters++;
  pthread_cond_wait(&queue->progress, &queue->lock);
  queue->waiters--;
}

void queue_submit(Queue *queue, Stream *stream, Operation *operation, Operation *awaited, bool keep) {
  operation->stream = stream;
  operation->references = 1 + keep;
  pthread_mutex_lock(&queue->lock);
  while (queue->pending >= MOST_PENDING) sleep_until_progress(queue);
  bool alone = !queue->busy || (queue->busy == stream && !stream->next);
  if (awaited || !alone) operation->awaited = collect_last(queue, (Selection){stream, true}, &operation->awaited_count);
  if (awaited) {
    awaited->references++;
    operation->awaited[operation->awaited_count++] = awaited;
  }
  queue->pending++;
  bool idle = !stream->first, on_host = operation->on_host;
  *(idle ? &stream->first : &stream->last->next) = operation;
  stream->last = operation;
  if (idle) {
    DL_APPEND(queue->busy, stream);
    complete_markers(queue);
    rouse(queue, on_host);
  }
  pthread_mutex_unlock(&queue->lock);
}

void queue_hold(Queue *queue, Operation **holder, Operation *operation) {
  pthread_mutex_lock(&queue->lock);
  release(*holder);
  *holder = operation;
  pthread_mutex_unlock(&queue->lock);
}

Operation *queue_retain(Queue *queue, Operation *const *holder) {
  pthread_mutex_lock(&queue->lock);
  Operation *operation = *holder;
  if (operation) operation->references++;
  pthread_mutex_unlock(&queue->lock);
  return operation;
}

void queue_release(Queue *queue, Operation *operation) { queue_hold(queue, &operation, NULL); }

// One turn of a wait that began at `start`. Returns false when it is time to sleep instead.
// Yielding lets threads that share a core hand over quickly. But another process would keep the core for a whole time
// slice, where a sleeper would take it back on waking, so a thread that finds a yield slow gives them up for a while.
static bool spin(uint64_t start) {
  static thread_local uint64_t shy_until;
  uint64_t before = clock_nanoseconds();
  if (before < shy_until) return before - start < SHY_SPIN;
  sched_yield();
  uint64_t after = clock_nanoseconds();
  if (after - before > SLOW_YIELD) shy_until = after + SHY_TIME;
  return after - start < SPIN;
}

void queue_wait(Queue *queue, const Operation *operation) {
  for (uint64_t start = clock_nanoseconds(); !operation->done && spin(start);) continue;
  if (operation->done) return;
  pthread_mutex_lock(&queue->lock);
  while (!operation->done) sleep_until_progress(queue);
  pthread_mutex_unlock(&queue->lock);
}

bool queue_is_clear(Queue *queue, const Stream *stream, bool related) {
  pthread_mutex_lock(&queue->lock);
  const Stream *other = queue->busy;
  while (other && !selects((Selection){stream, related}, other)) other = other->next;
  pthread_mutex_unlock(&queue->lock);
  return !other;
}

static void wait_for_last(Queue *queue, Selection selection) {
  uint32_t count = 0;
  pthread_mutex_lock(&queue->lock);
  Operation **last = queue->busy ? collect_last(queue, selection, &count) : NULL;
  pthread_mutex_unlock(&queue->lock);
  for (uint32_t i = 0; i < count; i++) {
    queue_wait(queue, last[i]);
    queue_release(queue, last[i]);
  }
  free((void *)last);
}

void queue_wait_stream(Queue *queue, const Stream *stream, bool related) {
  wait_for_last(queue, (Selection){stream, related});
}
void queue_wait_device(Queue *queue, uint32_t device) { wait_for_last(queue, (Selection){.device = device}); }

void queue_abandon(Queue *queue, Stream *stream) {
  pthread_mutex_lock(&queue->lock);
  stream->abandoned = true;
  if (!stream->first) free(stream);
  pthread_mutex_unlock(&queue->lock);
}

uint32_t queue_visit(Queue *queue, void (*visit)(Operation *operation, void *context), void *context) {
  pthread_mutex_lock(&queue->lock);
  for (Stream *stream = queue->busy; stream && visit; stream = stream->next) visit(stream->first, context);
  uint32_t pending = queue->pending;
  pthread_mutex_unlock(&queue->lock);
  return pending;
}

// Called and returns with the lock held.
static void wait_for_work(Queue *queue, Crew *crew) {
  uint64_t epoch = queue->epoch;
  crew->spinning++;
  pthread_mutex_unlock(&queue->lock);
  for (uint64_t start = clock_nanoseconds(); queue->epoch == epoch && spin(start);) continue;
  pthread_mutex_lock(&queue->lock);
  crew->spinning--;
  if (queue->epoch != epoch) return;
  crew->sleeping++;
  pthread_cond_wait(&crew->wake, &queue->lock);
  crew->sleeping--;
}

Operation *queue_take(Queue *queue, bool on_host, bool wait) {
  pthread_mutex_lock(&queue->lock);
  Stream *stream;
  while (!(stream = find_open(queue, on_host)) && wait) wait_for_work(queue, &queue->crews[on_host]);
  Operation *operation = stream ? stream->first : NULL;
  if (operation) {
    operation->takers++;
    if (!operation->began_at) operation->began_at = clock_nanoseconds();
    // The streams take turns.
    DL_DELETE(queue->busy, stream);
    DL_APPEND(queue->busy, stream);
    rouse(queue, on_host);
  }
  pthread_mutex_unlock(&queue->lock);
  return operation;
}

// The thread that leaves looks for more work itself, so only the other crew needs rousing.
void queue_leave(Queue *queue, Operation *operation) {
  bool on_host = operation->on_host;
  pthread_mutex_lock(&queue->lock);
  if (!--operation->takers && operation->claimed >= operation->pieces) {
    complete(queue, operation);
    complete_markers(queue);
    rouse(queue, !on_host);
  }
  pthread_mutex_unlock(&queue->lock);
}
