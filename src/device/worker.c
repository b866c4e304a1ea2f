// The host threads. A block that waits on another never holds its thread: the thread sets it aside and begins more.
#include <sched.h>
#include <utlist.h>

#include "device/job.h"
#include "isa/host_float.h"

enum { MOST_SPARE_JOBS = 4, ROUNDS_BEFORE_GIVING_UP = 1000 };

typedef struct {
  Machine *machine;
  Job *waiting, *last_waiting, *spare;
  uint32_t waiting_count, spare_count;
} Worker;

static void run_plain(Machine *machine, Operation *operation) {
  operation->claimed = operation->pieces;
  if (operation->on_host || !machine->devices[operation->stream->device].fault) operation->run(operation);
  queue_leave(&machine->queue, operation);
}

// Returns whether the job ended.
static bool advance(Worker *worker, Job *job, bool one_block) {
  if (job_continue(job, one_block) == JOB_WAITING) {
    job->next = NULL;
    *(worker->waiting ? &worker->last_waiting->next : &worker->waiting) = job;
    worker->last_waiting = job;
    worker->waiting_count++;
    return false;
  }
  queue_leave(&worker->machine->queue, &job->run->operation);
  if (worker->spare_count == MOST_SPARE_JOBS) job_destroy(job);
  else {
    LL_PREPEND(worker->spare, job);
    worker->spare_count++;
  }
  return true;
}

// Returns whether something ended.
static bool begin(Worker *worker, Operation *operation) {
  if (operation->run) {
    run_plain(worker->machine, operation);
    return true;
  }
  Job *job = worker->spare ? worker->spare : job_create();
  if (worker->spare) {
    worker->spare = job->next;
    worker->spare_count--;
  }
  job_begin(job, (KernelRun *)operation);
  return advance(worker, job, worker->waiting != NULL);
}

// Gives each waiting job another go, oldest first. Returns whether any ended.
static bool retry(Worker *worker, bool give_up) {
  bool ended = false;
  for (uint32_t count = worker->waiting_count; count; count--) {
    Job *job = worker->waiting;
    worker->waiting = job->next;
    worker->waiting_count--;
    if (give_up) launch_stop(&job->run->operation, false);
    ended |= advance(worker, job, worker->waiting != NULL);
  }
  return ended;
}

void *worker_main(void *machine) {
  Worker worker = {machine};
  Queue *queue = &worker.machine->queue;
  host_float_set(ROUND_NEAREST); // a thread inherits the flush-to-zero of a -ffast-math program
  for (uint32_t vain_rounds = 0;;) {
    if (!worker.waiting) begin(&worker, queue_take(queue, false, true));
    if (!worker.waiting || retry(&worker, worker.machine->exiting && vain_rounds > ROUNDS_BEFORE_GIVING_UP)) {
      vain_rounds = 0;
      continue;
    }
    // Nothing moved. Doubling the blocks in hand reaches a grid-wide barrier in few rounds.
    vain_rounds += worker.machine->exiting;
    Operation *operation = NULL;
    for (uint32_t count = worker.waiting_count; count && (operation = queue_take(queue, false, false)); count--)
      if (begin(&worker, operation)) break;
    if (!operation) sched_yield();
  }
}

void *worker_host_main(void *machine) {
  for (;;) run_plain(machine, queue_take(&((Machine *)machine)->queue, true, true));
}
