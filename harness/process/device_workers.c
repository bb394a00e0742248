#include "harness/process/device_workers.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A task for one device, and the in-memory file that receives its result. */
struct worker_request {
    struct worker_task task;
    struct request request;
    int descriptor;
};

static enum status_code write_result(int descriptor, json_t *document, const struct error *error)
{
    json_auto_t *result = json_pack("{si so so*}", "outcome", error->status_code, "message",
                                    make_json_string(error->message), "document", document);
    AUTO_FREE char *text = json_dumps(result, JSON_COMPACT);
    if (text)
        dprintf(descriptor, "%s", text);
    return error->status_code;
}

static json_t *read_result(int descriptor, struct error *error)
{
    FILE *file = lseek(descriptor, 0, SEEK_SET) == 0 ? fdopen(descriptor, "r") : nullptr;
    json_auto_t *result = file ? json_loadf(file, 0, nullptr) : nullptr;
    if (file)
        fclose(file);
    if (result)
        set_error(error, (enum status_code)get_number(result, "outcome"), "%s",
                  get_string(result, "message"));
    else
        set_error(error, CODE_UNAVAILABLE, "a worker process returned no result");
    return json_incref(json_object_get(result, "document"));
}

static enum status_code execute_worker_request(void *context, struct watchdog *watchdog)
{
    const struct worker_request *worker = context;
    struct error error = {CODE_SUCCESS, ""};
    json_t *document = worker->task.work(worker->task.what, &worker->request, watchdog, &error);
    return write_result(worker->descriptor, document, &error);
}

static void run_worker_request(struct worker_request *worker)
{
    enum status_code status_code = CODE_SUCCESS;
    struct error error;
    if (!run_supervised(execute_worker_request, worker, worker->request.deadline, &status_code, &error))
        write_result(worker->descriptor, nullptr, &error);
}

static json_t *list_devices([[maybe_unused]] const void *what, const struct request *request,
                            [[maybe_unused]] struct watchdog *watchdog, struct error *error)
{
    const struct backend *backend = request->backend ? request->backend : get_default_backend();
    struct topology topology;
    struct device device;
    struct device_request requested = request->device;
    if (!topology_load(&topology, error))
        return nullptr;
    json_auto_t *found = json_object();
    for (requested.index = 0; device_open(&device, backend, &topology, &requested, error);
         requested.index++) {
        json_array_append_new(get_or_add_array(found, device.is_gpu ? "gpus" : "others"),
                              json_integer(requested.index));
        device_close(&device);
    }
    topology_free(&topology);
    /* A device that exists but fails to open is an error, not the end of the list. */
    return requested.index > 0 && strstr(error->message, "there is no device") ? json_incref(found) : nullptr;
}

bool find_node_devices(struct node *node, const struct request *request, struct error *error)
{
    json_auto_t *found =
        run_on_node(&(struct node){}, (struct worker_task){list_devices}, request, nullptr, error);
    *node = (struct node){.whole = true};
    const json_t *indices = json_object_get(found, json_object_get(found, "gpus") ? "gpus" : "others");
    if (json_array_size(indices) > MAX_NODE_DEVICES)
        return FAIL(error, CODE_BAD_INPUT, "--device all runs at most %d", MAX_NODE_DEVICES);
    EACH_ITEM (index, indices)
        node->index[node->count++] = (int)json_integer_value(index);
    return found != nullptr;
}

static void merge_device(json_t **merged, json_t *run, int index)
{
    if (!*merged) {
        *merged = json_copy(run);
        SET_MEMBERS(*merged, "{ss s[]}", "scope", "node", "cases");
    }
    json_array_append(get_or_add_array(json_object_get(*merged, "machine"), "devices"),
                      json_object_get(json_object_get(run, "machine"), "device"));
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        json_object_set_new(entry, "device", json_integer(index));
        json_array_append(json_object_get(*merged, "cases"), entry);
    }
    if (!get_boolean(run, "complete"))
        json_object_set_new(*merged, "complete", json_false());
}

/* Fails if any device returned no run. */
static json_t *collect_results(const struct node *node, const int *descriptors, struct error *error)
{
    json_auto_t *merged = nullptr;
    bool has_all_runs = true;
    *error = (struct error){CODE_SUCCESS, ""};
    for (int i = 0; i < node->count; i++) {
        struct error device_error;
        json_auto_t *run = read_result(descriptors[i], &device_error);
        if (has_all_runs &&
            (!run || get_worse_status(error->status_code, device_error.status_code) != error->status_code)) {
            *error = device_error;
            prefix_error(error, "device %d", node->index[i]);
        }
        has_all_runs &= run != nullptr;
        if (run)
            merge_device(&merged, run, node->index[i]);
    }
    return has_all_runs ? json_incref(merged) : nullptr;
}

/* The members divide the host's threads, and only the first reports progress. */
[[noreturn]] static void run_member(struct worker_request *worker, struct device_barrier barrier,
                                    pid_t parent)
{
    struct request *request = &worker->request;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(CODE_UNAVAILABLE);
    request->method.device_barrier = &barrier;
    if (barrier.count > 1 && !request->device.threads)
        request->device.threads = MAX(count_usable_processors() / barrier.count, 1);
    if (barrier.member > 0)
        request->observer.progress = nullptr;
    run_worker_request(worker);
    _exit(0);
}

json_t *run_on_node(const struct node *node, struct worker_task task, const struct request *request,
                    const struct restriction *restrictions, struct error *error)
{
    struct worker_request worker = {task, *request, -1};
    if (restrictions)
        worker.request.restriction = restrictions[0];
    if (!node->whole) {
        worker.descriptor = memfd_create("answer", MFD_CLOEXEC);
        run_worker_request(&worker);
        return read_result(worker.descriptor, error);
    }
    const size_t bytes = MAX_NODE_DEVICES * sizeof(atomic_int);
    struct device_barrier barrier = {
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), node->count, 0};
    if (barrier.reached == MAP_FAILED)
        return set_error(error, CODE_UNAVAILABLE, "cannot share memory: %s", strerror(errno)), nullptr;
    int descriptors[MAX_NODE_DEVICES] = {};
    pid_t members[MAX_NODE_DEVICES] = {};
    const pid_t parent = getpid();
    int running_count = 0;
    signal(SIGCHLD, SIG_DFL);
    fflush(nullptr);
    for (int i = 0; i < node->count; i++) {
        worker.descriptor = descriptors[i] = memfd_create("answer", MFD_CLOEXEC);
        worker.request.device.index = node->index[i];
        worker.request.restriction = restrictions ? restrictions[i] : request->restriction;
        barrier.member = i;
        if ((members[i] = fork()) == 0)
            run_member(&worker, barrier, parent);
        if (members[i] < 0)
            barrier.reached[i] = INT_MAX;
        running_count += members[i] > 0;
    }
    for (pid_t ended; running_count > 0 && (ended = wait(nullptr)) > 0;)
        for (int i = 0; i < node->count; i++)
            if (members[i] == ended) {
                barrier.reached[i] = INT_MAX;
                running_count--;
            }
    munmap(barrier.reached, bytes);
    return collect_results(node, descriptors, error);
}
