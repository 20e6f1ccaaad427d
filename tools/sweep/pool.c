#define _GNU_SOURCE
#include "tools/sweep/pool.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/array.h"
#include "results/db/locks.h"
#include "tools/process.h"

enum { MAX_WARNING_BYTES = 1 << 16, NOTICE_GAP_US = 30000000 };

/* A child writes its warnings and then, if it fails, a NUL and the message. */
struct worker {
    pid_t pid;
    size_t task;
    char *said;
    size_t length, capacity;
};

struct crew {
    const struct pool *pool;
    struct worker workers[POOL_MAX_WORKERS];
    struct pollfd pipes[POOL_MAX_WORKERS];
    size_t count;
    int64_t next_notice_us;
};

size_t pool_usable_cores(void)
{
    cpu_set_t usable;
    long count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);

    return count < 1 ? 1 : count > POOL_MAX_WORKERS ? POOL_MAX_WORKERS : (size_t)count;
}

static void stop(int signal_number)
{
    static const char ADVICE[] =
        "\nrailsim: stopped; the finished runs are stored, and the same command does the rest\n";
    ssize_t written = write(STDERR_FILENO, ADVICE, sizeof ADVICE - 1);

    (void)written;
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void handle_stops(void (*handler)(int))
{
    signal(SIGINT, handler);
    signal(SIGTERM, handler);
}

static _Noreturn void be_worker(const struct pool *pool, size_t task, pid_t parent, int pipe_end)
{
    struct error error = {0};

    handle_stops(SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || dup2(pipe_end, STDERR_FILENO) < 0)
        _exit(ERROR_ENVIRONMENT);
    if (pool->work(pool->context, task, &error))
        _exit(EXIT_SUCCESS);
    fprintf(stderr, "%c%s", '\0', error.message);
    _exit(error.kind == ERROR_NONE ? ERROR_ENVIRONMENT : (int)error.kind);
}

static bool start_worker(struct crew *crew, size_t task)
{
    pid_t parent = getpid();
    int ends[2];

    if (pipe(ends) != 0)
        return false;

    pid_t pid = fork();
    if (pid == 0)
        be_worker(crew->pool, task, parent, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    crew->workers[crew->count] = (struct worker){.pid = pid, .task = task};
    crew->pipes[crew->count++] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return true;
}

/* False at the end of the pipe. */
static bool listen_to(struct worker *worker, int pipe_end)
{
    char block[4096];
    ssize_t count = read(pipe_end, block, sizeof block);

    if (count <= 0)
        return count < 0 && errno == EINTR;
    if (worker->length < MAX_WARNING_BYTES &&
        ARRAY_RESERVE(worker->said, worker->capacity, worker->length + (size_t)count + 1)) {
        memcpy(worker->said + worker->length, block, (size_t)count);
        worker->length += (size_t)count;
        worker->said[worker->length] = '\0';
    }
    return true;
}

/* That a worker waits for a lock cannot be kept until its end. Many may wait for the same one. */
static void pass_on_notice(struct crew *crew, struct worker *worker)
{
    char *notice = worker->said ? strstr(worker->said, LOCK_NOTICE) : NULL;
    char *end = notice ? strchr(notice, '\n') : NULL;

    if (!end)
        return;
    if (process_steady_us() >= crew->next_notice_us) {
        fprintf(stderr, "%s%.*s\n", isatty(STDERR_FILENO) ? "\r" : "", (int)(end - notice), notice);
        crew->next_notice_us = process_steady_us() + NOTICE_GAP_US;
    }
    memmove(notice, end + 1, (size_t)(worker->said + worker->length - end));
    worker->length -= (size_t)(end + 1 - notice);
}

static void describe_failure(const struct worker *worker, int status, struct error *failure)
{
    size_t warned = worker->said ? strlen(worker->said) : 0;

    if (WIFSIGNALED(status))
        error_set(failure, ERROR_ENVIRONMENT, "its process died: %s%s", strsignal(WTERMSIG(status)),
                  WTERMSIG(status) == SIGKILL ? "; if memory ran out, lower --jobs" : "");
    else if (warned < worker->length)
        error_set(failure, (enum error_kind)WEXITSTATUS(status), "%s", worker->said + warned + 1);
    else
        error_set(failure, WEXITSTATUS(status) == ERROR_INPUT ? ERROR_INPUT : ERROR_ENVIRONMENT,
                  "its process ended with status %d", WEXITSTATUS(status));
}

static void retire(struct crew *crew, size_t index)
{
    struct worker *worker = &crew->workers[index];
    struct error failure;
    int status = 0;

    close(crew->pipes[index].fd);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        describe_failure(worker, status, &failure);
    crew->pool->finished(crew->pool->context, worker->task, worker->said ? worker->said : "",
                         status != 0 ? &failure : NULL);
    free(worker->said);
    *worker = crew->workers[--crew->count];
    crew->pipes[index] = crew->pipes[crew->count];
}

static void attend(struct crew *crew)
{
    if (poll(crew->pipes, crew->count, -1) <= 0)
        return;
    for (size_t i = crew->count; i-- > 0;)
        if (crew->pipes[i].revents && !listen_to(&crew->workers[i], crew->pipes[i].fd))
            retire(crew, i);
        else
            pass_on_notice(crew, &crew->workers[i]);
}

bool pool_run(const struct pool *pool, struct error *error)
{
    struct crew crew = {.pool = pool};
    size_t next = 0;

    signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, the children's statuses would be lost */
    handle_stops(stop);
    for (;;) {
        while (next < pool->task_count && crew.count < pool->worker_count &&
               start_worker(&crew, next))
            next++;
        if (crew.count == 0)
            break;
        attend(&crew);
    }

    int cause = errno;
    handle_stops(SIG_DFL);
    return next == pool->task_count ||
           error_set(error, ERROR_ENVIRONMENT, "cannot start a process: %s", strerror(cause));
}
