// Streams, the operations in them, and the order in which those may run. It is thread-safe.
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"

typedef struct Operation Operation;

typedef struct Stream {
  uint32_t device;
  bool blocking; // it is ordered with its device's legacy stream
  bool legacy;
  // The queue's:
  struct Stream *prev, *next; // among those with work
  Operation *first, *last;
  bool abandoned;
} Stream;

// Some work, in `pieces` that host threads claim. Allocate it with malloc, as the start of something larger if need be.
struct Operation {
  void (*run)(Operation *operation);    // NULL for a launch, or where there are no pieces
  void (*finish)(Operation *operation); // once, with the queue locked; may be NULL
  uint64_t pieces;
  uint32_t most_takers;
  bool on_host; // it runs the program's code, which may block, so it has a thread apart
  _Atomic uint64_t claimed;
  // The queue's:
  atomic_bool done;
  _Atomic uint64_t began_at; // when a launch started; 0 while its clock is stopped
  uint64_t ended_at;         // of a marker
  uint32_t references, takers, awaited_count;
  Operation *next, **awaited;
  Stream *stream;
};

// The threads that take one kind of operation.
typedef struct {
  pthread_cond_t wake;
  uint32_t started, most, spinning, sleeping;
  void *(*body)(void *context);
} Crew;

typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t progress;
  _Atomic uint64_t epoch; // changes whenever there may be something new to take
  uint32_t waiters, pending;
  Stream *busy;
  Crew crews[2]; // by `on_host`
  void *context;
} Queue;

// Threads start when there is work for them.
void queue_start(Queue *queue, uint32_t threads, void *(*worker)(void *), void *(*host_worker)(void *), void *context);
// Starts a detached thread that takes none of the program's signals.
bool queue_start_thread(void *(*body)(void *), void *context);

// Adds an operation, to run after `awaited` too if that is not NULL. With `keep`, the caller must release it.
void queue_submit(Queue *queue, Stream *stream, Operation *operation, Operation *awaited, bool keep);
// Makes `*holder` hold `operation`, which may be NULL, in place of what it held. It takes over the caller's reference.
void queue_hold(Queue *queue, Operation **holder, Operation *operation);
// A new reference to what `*holder` holds.
Operation *queue_retain(Queue *queue, Operation *const *holder);
void queue_release(Queue *queue, Operation *operation);
void queue_wait(Queue *queue, const Operation *operation);

// Whether the stream's work has ended, and a wait until it has. With `related`, that includes all that an operation
// submitted now would follow.
bool queue_is_clear(Queue *queue, const Stream *stream, bool related);
void queue_wait_stream(Queue *queue, const Stream *stream, bool related);
#define QUEUE_EVERY_DEVICE UINT32_MAX
void queue_wait_device(Queue *queue, uint32_t device);
// Frees a stream that came from malloc, once its work has ended.
void queue_abandon(Queue *queue, Stream *stream);
// Calls `visit`, with the queue locked, on the first operation of each stream. Returns how many are pending in all.
uint32_t queue_visit(Queue *queue, void (*visit)(Operation *operation, void *context), void *context);

// For workers: joins an operation that has unclaimed pieces. Gives NULL where there is none, unless told to wait.
Operation *queue_take(Queue *queue, bool on_host, bool wait);
void queue_leave(Queue *queue, Operation *operation);
