// The launcher stays as the program's parent, to write its statistics and to report failures that it ignored. To
// everything else it should look like the program itself.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGABRT, SIGWINCH};

static int wait_forwarding(pid_t child, const sigset_t *signals) {
  int status;
  while (waitpid(child, &status, WNOHANG) != child) {
    siginfo_t signal;
    // What the terminal sends goes to the whole group, so the program has it already.
    if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
      kill(child, signal.si_signo);
  }
  return status;
}

bool process_run(char **arguments, int *status, Error *error) {
  sigset_t signals, before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (size_t s = 0; s < COUNT(forwarded); s++) sigaddset(&signals, forwarded[s]);
  sigprocmask(SIG_BLOCK, &signals, &before);
  sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
  int report[2], failure = 0;
  pid_t child = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) return error_set(error, ERROR_INPUT, "cannot start a process: %s", strerror(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    execvp(arguments[0], arguments);
    (void)!write(report[1], &errno, sizeof errno);
    _exit(EXIT_HEDDLE);
  }
  close(report[1]);
  (void)!read(report[0], &failure, sizeof failure);
  close(report[0]);
  *status = wait_forwarding(child, &signals);
  bool here = failure == ENOENT && !strchr(arguments[0], '/') && access(arguments[0], X_OK) == 0;
  return !failure || error_set(error, ERROR_INPUT, "cannot run %s: %s%s", arguments[0], strerror(failure),
                               here ? " (put ./ before a program in this directory)" : "");
}

int process_imitate(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // the core is the program's
  signal(WTERMSIG(status), SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &fatal, NULL);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}
