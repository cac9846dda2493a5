import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes a scenario's calls on java.util.concurrent, as scenarios/src/interpret.rs does on surepool. It is one file, so
 * that the java launcher can run it with no build.
 *
 * <p>It prints the JVM's version, and then answers batches. A batch is any number of scenarios, and a line "go":
 *
 * <pre>
 * scenario RUNS       how often to run the race; ignored if there are no threads
 * set KEY VALUE       each setting of the pool
 * call THREAD TEXT    each call; THREAD is * for those made one at a time
 * </pre>
 *
 * Each answer ends with a line ".". It is a transcript, or for a race each outcome after a line "@ COUNT".
 * Observations named "evidence CAUSE" list the tasks or calls that a cause befell; scenarios/src/evidence.rs defines them.
 */
final class Audit {
    /** Scenarios mostly wait for threads to fall asleep, so several run at once. */
    static final int LANES = 16;

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        var output = new PrintWriter(System.out, false, UTF_8);
        output.print(System.getProperty("java.vm.name") + " " + Runtime.version() + "\n.\n");
        output.flush();
        ExecutorService lanes = Executors.newFixedThreadPool(LANES);
        List<Script> batch = new ArrayList<>();
        try {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                String[] words = line.split(" ", 3);
                switch (words[0]) {
                    case "scenario" -> batch.add(new Script(Integer.parseInt(words[1]), new HashMap<>(), new ArrayList<>()));
                    case "go" -> {
                        for (Future<String> answer : lanes.invokeAll(batch)) {
                            output.print(answer.get() + ".\n");
                        }
                        output.flush();
                        batch.clear();
                    }
                    default -> batch.get(batch.size() - 1).add(words[0], words[1], words[2]);
                }
            }
        } finally {
            lanes.shutdownNow();
        }
    }

    record Script(int runs, Map<String, String> settings, List<Call> calls) implements Callable<String> {
        void add(String kind, String key, String text) {
            if (kind.equals("set")) {
                settings.put(key, text);
            } else {
                calls.add(new Call(calls.size() + 1, key, text));
            }
        }

        @Override
        public String call() {
            return calls.stream().allMatch(Call::isSequential) ? transcript() : outcomes();
        }

        String transcript() {
            var run = new Run(settings);
            var text = new StringBuilder();
            Map<String, Object> before = Map.of();
            for (Call call : calls) {
                Map<String, Object> seen = run.step(call);
                var changed = new TreeMap<>(seen);
                changed.entrySet().removeAll(before.entrySet());
                text.append("> ").append(call.text).append('\n').append(lines(changed));
                before = seen;
                if (run.isStuck) {
                    break;
                }
            }
            run.stop();
            return text.toString();
        }

        String outcomes() {
            Map<String, Integer> counts = new TreeMap<>();
            for (int round = 0; round < runs; round++) {
                var run = new Run(settings);
                calls.stream().filter(Call::isSequential).forEach(run::step);
                counts.merge(lines(run.race(calls.stream().filter(call -> !call.isSequential()).toList())), 1, Integer::sum);
                run.stop();
                if (run.isStuck) {
                    break;
                }
            }
            return counts.entrySet().stream().map(seen -> "@ " + seen.getValue() + "\n" + seen.getKey()).collect(joining());
        }

        static String lines(Map<String, Object> seen) {
            return seen.entrySet().stream().map(entry -> entry.getKey() + " = " + entry.getValue() + "\n").collect(joining());
        }
    }

    /** A call, in the one spelling of scenarios/src/format/write.rs. */
    record Call(int number, String thread, String text) {
        static final Pattern TIME = Pattern.compile("(\\d+)(ms|s|h)");
        static final long SHORT_MILLIS = 1000;
        static final long NO_LIMIT = -1;

        boolean isSequential() {
            return thread.equals("*");
        }

        String word(int index) {
            return text.split(" ")[index];
        }

        /** The time that follows a word such as "after". */
        long time(String word) {
            String time = after(text, word);
            return time == null ? NO_LIMIT : millis(time);
        }

        List<String> tasks() {
            String list = text.replaceAll("^\\S+| (after|within) .*", "").trim();
            return list.isEmpty() ? List.of() : List.of(list.split(", "));
        }

        static String after(String text, String word) {
            List<String> words = List.of(text.split(" "));
            return words.contains(word) ? words.get(words.indexOf(word) + 1) : null;
        }

        static long millis(String time) {
            Matcher parts = TIME.matcher(time);
            if (!parts.matches()) {
                throw new AssertionError("not a time: " + time);
            }
            return Long.parseLong(parts.group(1)) * Map.of("ms", 1, "s", 1000, "h", 3_600_000).get(parts.group(2));
        }
    }

    /** What a task or a broken hook throws. */
    static final class Panic extends RuntimeException {
        private static final long serialVersionUID = 1;

        Panic() {
            super("planned", null, false, false);
        }
    }

    /** Cuts off a policy that calls itself, well before the stack would overflow inside one of the pool's locks. */
    static final class Recursion extends RuntimeException {
        private static final long serialVersionUID = 1;
        static final int DEPTH = 100;
    }

    /** A task's body, which notes what becomes of it. */
    static final class Job implements Runnable, Callable<String> {
        final Run run;
        final String name;
        final String gate;
        final boolean sleeps;
        final boolean isPeriodic;
        final int panicsOn;
        final int priority;
        final int arrival;
        final Span call;
        volatile String stand = "waiting";
        volatile boolean wasInterrupted;
        volatile int runs;
        volatile Thread runner;
        /** The innermost one, if it has any. */
        volatile Future<?> future;
        /** The count of events at its cancel call, or 0 if it had none. */
        volatile int cancelledAt;

        Job(Run run, String text, boolean isPeriodic) {
            List<String> words = List.of(text.split(" "));
            this.run = run;
            this.isPeriodic = isPeriodic;
            name = words.get(0);
            gate = Call.after(text, "at");
            sleeps = words.contains("sleeps");
            panicsOn = words.contains("run") ? Integer.parseInt(Call.after(text, "run")) : words.contains("panics") ? 1 : 0;
            priority = words.contains("priority") ? Integer.parseInt(Call.after(text, "priority")) : 0;
            arrival = run.events.incrementAndGet();
            call = run.context.get().span;
        }

        @Override
        public void run() {
            runner = Thread.currentThread();
            runs++;
            report("running");
            if (runs == panicsOn) {
                report("panicked");
                throw new Panic();
            }
            boolean tookTheFlag = false;
            while (isHeld() && !(sleeps && tookTheFlag)) {
                LockSupport.park(this);
                if (Thread.interrupted()) {
                    tookTheFlag = true;
                    wasInterrupted = true;
                }
            }
            if (tookTheFlag) {
                runner.interrupt();
            }
            wasInterrupted |= runner.isInterrupted();
            report(isPeriodic ? "waiting" : "returned");
        }

        @Override
        public String call() {
            run();
            return name;
        }

        boolean isHeld() {
            return !run.isOver && (sleeps || gate != null && !run.openGates.contains(gate));
        }

        boolean isCancelled() {
            return future != null && future.isCancelled();
        }

        boolean isRunning() {
            return stand.equals("running");
        }

        void report(String newStand) {
            stand = newStand;
            run.events.incrementAndGet();
        }

        String describe(boolean isQueued) {
            // In a race, as in the models, a task tells of an interrupt only when it ends.
            boolean tells = wasInterrupted && !(run.isRacing && isRunning());
            // A cancelled future lets go of its task, though it stays queued.
            return (stand.equals("waiting") && (!isQueued || isCancelled()) ? "dropped" : stand) + (tells ? ", interrupted" : "");
        }
    }

    /** A call, or the life of a worker, timed by its run's count of events. */
    static final class Span {
        final int began;
        volatile int ended = Integer.MAX_VALUE;
        volatile boolean wasRefusedAThread;
        final Queue<Thread> threadsMade = new ConcurrentLinkedQueue<>();

        Span(int began) {
            this.began = began;
        }

        boolean abandonedAThread() {
            return threadsMade.stream().anyMatch(thread -> thread.getState() == Thread.State.NEW);
        }
    }

    /** What one thread is in the middle of. */
    static final class Context {
        Span span;
        /** Null on a worker, and on the audit's own threads. */
        Call call;
        boolean isWorker;
        boolean sawRunning;
        boolean sawShutdown;
        boolean owesAfterHook;
        int policyDepth;
        /** How often the task had run when the worker took it up, or -1 if it was cancelled by then. */
        int runsOfUncancelledTask;
        Job newestJob;
    }

    /** One run of a scenario, on a pool of its own. */
    static final class Run {
        static final long WATCHDOG_NANOS = TimeUnit.SECONDS.toNanos(30);
        static final Object PAUSE = new Object();

        final Thread conductor = Thread.currentThread();
        final ThreadLocal<Context> context = ThreadLocal.withInitial(Context::new);
        final Queue<Thread> workers = new ConcurrentLinkedQueue<>();
        final Queue<Thread> callers = new ConcurrentLinkedQueue<>();
        final Map<Call, List<Job>> unfinishedCalls = new ConcurrentHashMap<>();
        final Queue<Job> jobs = new ConcurrentLinkedQueue<>();
        /** The job inside each wrapper that the pool makes. */
        final Map<Object, Job> wrapped = new ConcurrentHashMap<>();
        final Map<String, Future<?>> handles = new ConcurrentHashMap<>();
        final Map<String, Object> notes = new ConcurrentHashMap<>();
        final Map<String, Queue<String>> evidence = new ConcurrentHashMap<>();
        final Queue<Span> spans = new ConcurrentLinkedQueue<>();
        final AtomicInteger lastWorkerExit = new AtomicInteger();
        final Set<String> openGates = ConcurrentHashMap.newKeySet();
        final Set<String> broken = ConcurrentHashMap.newKeySet();
        /** Rises whenever a thread gets anywhere, so that a look at all of them can be known to be of one moment. */
        final AtomicInteger events = new AtomicInteger();
        final AtomicInteger handOffsInFlight = new AtomicInteger();
        final ThreadPoolExecutor pool;
        volatile boolean isRacing;
        volatile boolean isOver;
        boolean isStuck;

        Run(Map<String, String> settings) {
            int core = Integer.parseInt(settings.get("core"));
            pool = settings.get("kind").equals("scheduler")
                    ? newScheduler(core)
                    : newPool(core, Integer.parseInt(settings.get("maximum")), newQueue(settings.get("queue")));
            pool.setKeepAliveTime(Call.millis(settings.get("keep_alive")), MILLISECONDS);
            pool.allowCoreThreadTimeOut(Boolean.parseBoolean(settings.get("core_time_out")));
            pool.setThreadFactory(this::newWorker);
            setPolicy(settings.get("policy"));
            for (String counter : List.of("rejected_count", "before_hooks", "after_hooks", "panics_seen_by_after_hook", "terminated_hooks")) {
                notes.put(counter, 0);
            }
        }

        // The pool. Its overrides only count, label and pause: every decision is the JDK's own.

        ThreadPoolExecutor newPool(int core, int maximum, BlockingQueue<Runnable> queue) {
            return new ThreadPoolExecutor(core, maximum, 1, TimeUnit.HOURS, queue) {
                @Override protected void beforeExecute(Thread thread, Runnable task) { beforeHook(task); }
                @Override protected void afterExecute(Runnable task, Throwable thrown) { afterHook(task, thrown); }
                @Override protected void terminated() { hook("terminated_hook", () -> blameCall("terminated_hook_threw")); }
                @Override public boolean isShutdown() { return pausing(noteShutdown(super.isShutdown())); }
                @Override protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) { return label(super.newTaskFor(task), task); }
                @Override public void execute(Runnable task) { super.execute(label(task, task)); }
            };
        }

        ThreadPoolExecutor newScheduler(int core) {
            return new ScheduledThreadPoolExecutor(core) {
                @Override protected void beforeExecute(Thread thread, Runnable task) { beforeHook(task); }
                @Override protected void afterExecute(Runnable task, Throwable thrown) { afterHook(task, thrown); }
                @Override protected void terminated() { hook("terminated_hook", () -> blameCall("terminated_hook_threw")); }
                @Override public boolean isShutdown() { return pausing(noteShutdown(super.isShutdown())); }
                @Override protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) { return label(super.newTaskFor(task), task); }

                @Override
                protected <T> RunnableScheduledFuture<T> decorateTask(Runnable task, RunnableScheduledFuture<T> timer) {
                    return label(timer, task);
                }

                @Override
                protected <T> RunnableScheduledFuture<T> decorateTask(Callable<T> task, RunnableScheduledFuture<T> timer) {
                    return label(timer, task);
                }
            };
        }

        BlockingQueue<Runnable> newQueue(String kind) {
            // Equal priorities would come out in any order (D15), so arrival breaks the tie.
            Comparator<Job> urgency = Comparator.<Job>comparingInt(job -> job.priority).reversed().thenComparingInt(job -> job.arrival);
            return switch (kind) {
                case "unbounded" -> new LinkedBlockingQueue<>();
                case "priority" -> new PriorityBlockingQueue<>(1, Comparator.comparing(wrapped::get, urgency));
                case "synchronous" -> new SynchronousQueue<>() {
                    @Override
                    public boolean offer(Runnable task) {
                        boolean isTaken = super.offer(task);
                        handOffsInFlight.addAndGet(isTaken ? 1 : 0);
                        return isTaken;
                    }

                    @Override public Runnable take() throws InterruptedException { return landed(super.take()); }
                    @Override public Runnable poll(long time, TimeUnit unit) throws InterruptedException { return landed(super.poll(time, unit)); }

                    private Runnable landed(Runnable task) {
                        handOffsInFlight.addAndGet(task == null ? 0 : -1);
                        return task;
                    }
                };
                default -> new ArrayBlockingQueue<>(Integer.parseInt(kind)) {
                    @Override
                    public Runnable take() throws InterruptedException {
                        pause();
                        return super.take();
                    }

                    /** Only DiscardOldestPolicy polls with no time limit. */
                    @Override
                    public Runnable poll() {
                        Runnable oldest = super.poll();
                        if (oldest != null) {
                            blame("evicted", oldest);
                            if (pool.isTerminating()) {
                                blame("evicted_after_shutdown", oldest);
                            }
                        }
                        return oldest;
                    }
                };
            };
        }

        /** The wrapper of invokeAny hides its task, but comes straight after that task's future was made. */
        <W> W label(W wrapper, Object inner) {
            Context mine = context.get();
            mine.newestJob = inner instanceof Job job ? job : wrapped.getOrDefault(inner, mine.newestJob);
            wrapped.put(wrapper, mine.newestJob);
            if (mine.newestJob.future == null && wrapper instanceof Future<?> future) {
                mine.newestJob.future = future;
            }
            return wrapper;
        }

        Thread newWorker(Runnable worker) {
            Context asker = context.get();
            if (pausing(broken.contains("factory"))) {
                if (asker.isWorker) {
                    count("failed_replacements", 1);
                } else if (!asker.span.wasRefusedAThread) {
                    blameCall("got_no_thread");
                }
                asker.span.wasRefusedAThread = true;
                return null;
            }
            Thread thread = newThread(workers, () -> {
                context.get().isWorker = true;
                Span life = beginSpan();
                try {
                    worker.run();
                } finally {
                    life.ended = events.incrementAndGet();
                    lastWorkerExit.accumulateAndGet(life.ended, Math::max);
                }
            });
            asker.span.threadsMade.add(thread);
            return thread;
        }

        Thread newThread(Queue<Thread> group, Runnable body) {
            var thread = new Thread(() -> {
                try {
                    body.run();
                } catch (Panic planned) {
                    // It has done its work, which is to end the thread.
                } finally {
                    events.incrementAndGet();
                }
            });
            thread.setDaemon(true);
            group.add(thread);
            return thread;
        }

        void setPolicy(String name) {
            RejectedExecutionHandler policy = switch (name) {
                case "abort" -> new ThreadPoolExecutor.AbortPolicy();
                case "caller_runs" -> new ThreadPoolExecutor.CallerRunsPolicy();
                case "discard" -> new ThreadPoolExecutor.DiscardPolicy();
                case "discard_oldest" -> new ThreadPoolExecutor.DiscardOldestPolicy();
                default -> throw new AssertionError("not a policy of the JDK: " + name);
            };
            pool.setRejectedExecutionHandler((task, executor) -> {
                if (!pool.isTerminating() && removeFirstCancelled()) {
                    pool.execute(task);
                    return;
                }
                Context mine = context.get();
                if (mine.policyDepth == Recursion.DEPTH) {
                    throw new Recursion();
                }
                count("rejected_count", mine.policyDepth++ == 0 ? 1 : 0);
                try {
                    mine.sawShutdown = false;
                    policy.rejectedExecution(task, executor);
                    if (name.equals("discard")) {
                        blame("discarded", task);
                    } else if (mine.sawShutdown && mine.policyDepth == 1) {
                        blame("dropped_after_shutdown", task);
                    }
                } finally {
                    mine.policyDepth--;
                }
            });
        }

        /** A cancelled task that has had a submitter refused is reported and taken out (D20), so that the comparison can go on. */
        boolean removeFirstCancelled() {
            // surepool cancels a batch last to first.
            Comparator<Job> byCancel = Comparator.<Job>comparingInt(job -> job.cancelledAt == 0 ? job.call.ended : job.cancelledAt)
                    .thenComparingInt(job -> -job.arrival);
            Runnable first = pool.getQueue().stream().filter(task -> wrapped.get(task).isCancelled())
                    .min(Comparator.comparing(wrapped::get, byCancel)).orElse(null);
            if (first != null && pool.remove(first)) {
                count("cancelled_tasks_in_the_way", 1);
                blame("in_the_way_when_cancelled", first);
            }
            return first != null;
        }

        void beforeHook(Runnable task) {
            context.get().runsOfUncancelledTask = wrapped.get(task).isCancelled() ? -1 : wrapped.get(task).runs;
            context.get().owesAfterHook = true;
            hook("before_hook", () -> blame("skipped_by_hook", task));
        }

        void afterHook(Runnable task, Throwable thrown) {
            if (!context.get().owesAfterHook) {
                count("repeated_after_hooks", 1);
                return;
            }
            context.get().owesAfterHook = false;
            Job job = wrapped.get(task);
            if (job.runs == context.get().runsOfUncancelledTask && job.isCancelled() && job.cancelledAt == 0 && pool.isTerminating()) {
                blame("cancelled_once_taken", task);
            }
            count("panics_seen_by_after_hook", thrown == null ? 0 : 1);
            hook("after_hook", () -> {
                if (thrown == null) {
                    blame("after_hook_threw", task);
                }
            });
        }

        void hook(String name, Runnable beforeThrowing) {
            count(name + "s", 1);
            if (broken.contains(name)) {
                beforeThrowing.run();
                throw new Panic();
            }
        }

        void count(String counter, int more) {
            notes.merge(counter, more, (old, added) -> (Integer) old + (Integer) added);
            events.incrementAndGet();
        }

        /** In a race, sometimes lets the other threads get ahead, as a busy machine would. */
        void pause() {
            var random = ThreadLocalRandom.current();
            if (isRacing && Thread.currentThread() != conductor && random.nextBoolean()) {
                LockSupport.parkNanos(PAUSE, random.nextLong(400_000));
            }
        }

        boolean pausing(boolean value) {
            pause();
            return value;
        }

        // Evidence.

        void noteEvidence(String cause, String victim) {
            evidence.computeIfAbsent(cause, unused -> new ConcurrentLinkedQueue<>()).add(victim);
        }

        void blame(String cause, Runnable task) {
            noteEvidence(cause, wrapped.get(task).name);
        }

        void blameCall(String cause) {
            Call call = context.get().call;
            if (call != null) {
                noteEvidence(cause, String.valueOf(call.number));
            }
        }

        /** The scheduler and the policies decide by what isShutdown tells them. */
        boolean noteShutdown(boolean isShutdown) {
            context.get().sawShutdown |= isShutdown;
            context.get().sawRunning |= !isShutdown;
            return isShutdown;
        }

        Span beginSpan() {
            var span = new Span(events.incrementAndGet());
            context.get().span = span;
            spans.add(span);
            return span;
        }

        /** A thread that never came explains a task with no worker only if it was on its way when the task needed one. */
        void explainStranding(Job job) {
            int neededBy = Math.max(job.call.ended, lastWorkerExit.get());
            List<Span> meanwhile = spans.stream().filter(span -> span.began < neededBy && span.ended > job.call.began).toList();
            if (meanwhile.stream().anyMatch(span -> span != job.call && span.abandonedAThread())) {
                noteEvidence("relied_on_abandoned_thread", job.name);
            }
            if (meanwhile.stream().anyMatch(span -> span.wasRefusedAThread)) {
                noteEvidence("relied_on_refused_thread", job.name);
            }
        }

        // The calls.

        Map<String, Object> step(Call call) {
            newThread(callers, () -> perform(call)).start();
            return observeWhenQuiet();
        }

        Map<String, Object> race(List<Call> calls) {
            isRacing = true;
            List<String> names = calls.stream().map(Call::thread).distinct().toList();
            calls.forEach(call -> notes.put("call " + call.number, "never made"));
            var start = new Phaser(names.size());
            for (String name : names) {
                newThread(callers, () -> {
                    start.arriveAndAwaitAdvance();
                    for (Call call : calls) {
                        if (call.thread.equals(name)) {
                            pause();
                            perform(call);
                        }
                    }
                }).start();
            }
            return observeWhenQuiet();
        }

        void perform(Call call) {
            context.remove();
            context.get().call = call;
            Span span = beginSpan();
            String verb = call.word(0);
            boolean hasTasks = verb.matches("execute|submit|schedule.*|invoke.*");
            List<String> tasks = hasTasks ? call.tasks() : List.of();
            List<Job> mine = tasks.stream().map(task -> new Job(this, task, verb.startsWith("schedule_"))).toList();
            jobs.addAll(mine);
            unfinishedCalls.put(call, mine);
            notes.put("call " + call.number, "blocked");
            Object result;
            try {
                result = dispatch(call, mine);
            } catch (RejectedExecutionException e) {
                result = "rejected";
            } catch (IllegalArgumentException e) {
                result = "invalid";
            } catch (TimeoutException e) {
                result = "timed out";
            } catch (InterruptedException e) {
                result = "interrupted";
            } catch (ExecutionException e) {
                result = "all failed";
            } catch (Panic e) {
                result = "panicked";
            } catch (Recursion e) {
                result = "recursed without end";
            }
            span.ended = events.incrementAndGet();
            if (call.time("after") >= 0 && call.time("after") <= Call.SHORT_MILLIS && !isRacing) {
                waitOut(call.time("after"));
            }
            notes.put("call " + call.number, result);
            unfinishedCalls.remove(call);
        }

        /** A short delay has to run out even if no worker is free to wait for it. */
        static void waitOut(long millis) {
            long end = System.nanoTime() + MILLISECONDS.toNanos(millis);
            while (end - System.nanoTime() > 0) {
                LockSupport.parkNanos(PAUSE, end - System.nanoTime());
            }
        }

        Object dispatch(Call call, List<Job> mine) throws InterruptedException, ExecutionException, TimeoutException {
            long within = call.time("within");
            long after = call.time("after");
            Job job = mine.isEmpty() ? null : mine.get(0);
            Callable<String> callable = job;
            switch (call.word(0)) {
                case "execute" -> {
                    pool.execute(job);
                    return admitted(job, null);
                }
                case "submit" -> { return admitted(job, pool.submit(callable)); }
                case "schedule" -> { return admitted(job, scheduler().schedule(callable, after, MILLISECONDS)); }
                case "schedule_at_fixed_rate" -> {
                    return admitted(job, scheduler().scheduleAtFixedRate(job, after, call.time("every"), MILLISECONDS));
                }
                case "schedule_with_fixed_delay" -> {
                    return admitted(job, scheduler().scheduleWithFixedDelay(job, after, call.time("every"), MILLISECONDS));
                }
                case "invoke_all" -> {
                    var done = within == Call.NO_LIMIT ? pool.invokeAll(mine) : pool.invokeAll(mine, within, MILLISECONDS);
                    return done.stream().map(Run::stateOf).collect(joining(", ", "[", "]"));
                }
                case "invoke_any" -> {
                    return (within == Call.NO_LIMIT ? pool.invokeAny(mine) : pool.invokeAny(mine, within, MILLISECONDS)) + " won";
                }
                case "cancel", "join", "remove" -> { return onHandle(call, handles.get(call.word(1))); }
                case "shutdown_now" -> { return shutdownNow(); }
                case "await_termination" -> {
                    return pool.awaitTermination(within == Call.NO_LIMIT ? Long.MAX_VALUE : within, MILLISECONDS) ? "terminated" : "timed out";
                }
                case "prestart_core_thread" -> { return pool.prestartCoreThread(); }
                case "prestart_all_core_threads" -> { return pool.prestartAllCoreThreads(); }
                case "open" -> {
                    openGates.add(call.word(1));
                    wakeJobs();
                }
                case "purge" -> pool.purge();
                case "shutdown" -> pool.shutdown();
                case "set_core_pool_size" -> pool.setCorePoolSize(Integer.parseInt(call.word(1)));
                case "set_maximum_pool_size" -> pool.setMaximumPoolSize(Integer.parseInt(call.word(1)));
                case "set_keep_alive_time" -> pool.setKeepAliveTime(Call.millis(call.word(1)), MILLISECONDS);
                case "allow_core_thread_time_out" -> pool.allowCoreThreadTimeOut(Boolean.parseBoolean(call.word(1)));
                case "set_rejection_policy" -> setPolicy(call.word(1));
                case "set_execute_existing_delayed_tasks_after_shutdown" ->
                        scheduler().setExecuteExistingDelayedTasksAfterShutdownPolicy(Boolean.parseBoolean(call.word(1)));
                case "set_continue_existing_periodic_tasks_after_shutdown" ->
                        scheduler().setContinueExistingPeriodicTasksAfterShutdownPolicy(Boolean.parseBoolean(call.word(1)));
                case "break" -> broken.add(call.word(1));
                case "mend" -> broken.remove(call.word(1));
                default -> throw new AssertionError("not a call of the JDK: " + call.text);
            }
            return "ok";
        }

        ScheduledThreadPoolExecutor scheduler() {
            return (ScheduledThreadPoolExecutor) pool;
        }

        /** A task that no thread will run is reported and taken out again (D6), so that the comparison can go on. */
        String admitted(Job job, Future<?> handle) {
            if (handle != null) {
                handles.put(job.name, handle);
            }
            if (pool instanceof ScheduledThreadPoolExecutor && context.get().sawRunning && context.get().sawShutdown) {
                noteEvidence("overtaken_by_shutdown", job.name);
            }
            boolean isStranded = !isRacing && job.call.wasRefusedAThread && pool.getPoolSize() == 0;
            return isStranded && pool.getQueue().removeIf(task -> wrapped.get(task) == job) ? "ok (no thread will run it)" : "ok";
        }

        Object onHandle(Call call, Future<?> handle) throws InterruptedException, TimeoutException {
            if (handle == null) {
                return "no handle";
            }
            return switch (call.word(0)) {
                case "cancel" -> cancel(handle, call.text.endsWith(" interrupting"));
                case "remove" -> remove((Runnable) handle);
                default -> join(handle, call.time("within"));
            };
        }

        boolean cancel(Future<?> handle, boolean interrupts) {
            if (!handle.isDone()) {
                wrapped.get(handle).cancelledAt = events.incrementAndGet();
            }
            return handle.cancel(interrupts);
        }

        boolean remove(Runnable task) {
            // A termination hook that throws takes the answer with it.
            boolean wasRemoved = broken.contains("terminated_hook") && pool.getQueue().contains(task);
            try {
                wasRemoved = pool.remove(task);
                return wasRemoved;
            } finally {
                if (wasRemoved) {
                    blame("removed", task);
                }
            }
        }

        static String join(Future<?> handle, long within) throws InterruptedException, TimeoutException {
            try {
                if (within == Call.NO_LIMIT) {
                    handle.get();
                } else {
                    handle.get(within, MILLISECONDS);
                }
                return "returned";
            } catch (ExecutionException e) {
                return "panicked";
            } catch (CancellationException e) {
                return "cancelled";
            }
        }

        static String stateOf(Future<?> handle) {
            try {
                return join(handle, 0);
            } catch (InterruptedException | TimeoutException e) {
                return "pending";
            }
        }

        String shutdownNow() {
            // A termination hook that throws takes the list with it.
            List<Runnable> tasks = broken.contains("terminated_hook") ? List.copyOf(pool.getQueue()) : List.of();
            try {
                tasks = pool.shutdownNow();
            } finally {
                tasks.forEach(task -> blame("drained", task));
            }
            // A cancelled future has let go of its task, and so of its name.
            List<String> names = tasks.stream().map(wrapped::get).filter(job -> !job.isCancelled()).map(job -> job.name).toList();
            if (!names.isEmpty() && !(pool instanceof ScheduledThreadPoolExecutor)) {
                notes.put("handed_back", String.join(", ", names));
            }
            return tasks.size() + " handed back";
        }

        void wakeJobs() {
            jobs.stream().filter(Job::isRunning).forEach(job -> LockSupport.unpark(job.runner));
        }

        void stop() {
            isOver = true;
            broken.clear();
            wakeJobs();
            pool.shutdownNow();
            callers.forEach(Thread::interrupt);
        }

        // Watching.

        Map<String, Object> observeWhenQuiet() {
            awaitQuiet();
            // Cancelled timers are reported and taken out (D14), so that the comparison can go on.
            if (pool instanceof ScheduledThreadPoolExecutor) {
                List<Runnable> cancelled = pool.getQueue().stream().filter(timer -> wrapped.get(timer).isCancelled()).toList();
                if (!cancelled.isEmpty()) {
                    count("cancelled_tasks_left_queued", cancelled.size());
                    cancelled.forEach(timer -> blame("left_queued_when_cancelled", timer));
                    // The timer round a batch call's future is not cancelled with it.
                    cancelled.forEach(timer -> ((Future<?>) timer).cancel(false));
                    newThread(callers, pool::purge).start();
                    awaitQuiet();
                }
            }
            return observe();
        }

        Map<String, Object> observe() {
            Map<String, Object> seen = new TreeMap<>(notes);
            List<Job> queued = pool.getQueue().stream().map(wrapped::get).toList();
            for (Job job : jobs) {
                seen.put("task " + job.name, job.describe(queued.contains(job)));
                if (job.isPeriodic) {
                    seen.put("runs of " + job.name, job.runs);
                }
            }
            handles.forEach((name, handle) -> seen.put("handle " + name, stateOf(handle)));
            seen.put("state", pool.isTerminated() ? "terminated" : pool.isTerminating() ? "terminating" : "running");
            seen.put("pool_size", pool.getPoolSize());
            seen.put("queue_len", pool.getQueue().size());
            seen.put("active_count", pool.getActiveCount());
            seen.put("largest_pool_size", pool.getLargestPoolSize());
            seen.put("task_count", pool.getTaskCount());
            seen.put("completed_task_count", pool.getCompletedTaskCount());
            seen.put("core_pool_size", pool.getCorePoolSize());
            if (!(pool instanceof ScheduledThreadPoolExecutor)) {
                seen.put("maximum_pool_size", pool.getMaximumPoolSize());
            }
            seen.put("keep_alive_ms", pool.getKeepAliveTime(MILLISECONDS));
            seen.put("core_time_out", pool.allowsCoreThreadTimeOut());
            if (pool instanceof ScheduledThreadPoolExecutor && lastWorkerExit.get() > 0
                    && pool.getActiveCount() == pool.getPoolSize() && pool.getPoolSize() < pool.getCorePoolSize()) {
                queued.forEach(job -> noteEvidence("left_unwatched", job.name));
            }
            if (isRacing) {
                seen.keySet().removeIf(key -> !key.matches("(call|task|handle) .*|state|pool_size|queue_len"));
                if (pool.getPoolSize() == 0) {
                    queued.forEach(this::explainStranding);
                }
            }
            evidence.forEach((cause, victims) -> seen.put("evidence " + cause, victims.stream().sorted().collect(joining(", "))));
            if (isStuck) {
                seen.put("quiet", "not after 30s");
            }
            return seen;
        }

        void awaitQuiet() {
            long start = System.nanoTime();
            for (long nap = 30_000; !isQuiet() && !isStuck; nap = Math.min(2 * nap, 2_000_000)) {
                LockSupport.parkNanos(nap);
                isStuck = System.nanoTime() - start > WATCHDOG_NANOS;
            }
        }

        /** A thread still reads as parked after it has been woken, so each cause of a wake-up is looked for too. */
        boolean isQuiet() {
            int before = events.get();
            return areAllParked()
                    && handOffsInFlight.get() == 0
                    && jobs.stream().allMatch(job -> !job.isRunning() || job.isHeld())
                    && unfinishedCalls.entrySet().stream().noneMatch(entry -> canGoOn(entry.getKey(), entry.getValue()))
                    && !hasWorkForAnIdleWorker()
                    && !hasWorkerAboutToExpire()
                    && areAllParked()
                    && events.get() == before;
        }

        boolean areAllParked() {
            return callers.stream().allMatch(Run::isParked) && workers.stream().allMatch(Run::isParked);
        }

        static boolean isParked(Thread thread) {
            // The flag is read first: a thread that has cleared it is running by then.
            boolean isInterrupted = thread.isInterrupted();
            Thread.State state = thread.getState();
            Object blocker = LockSupport.getBlocker(thread);
            boolean isPassing = blocker == null
                    || blocker == PAUSE
                    || blocker instanceof AbstractOwnableSynchronizer
                    || blocker.getClass().getEnclosingClass() == Phaser.class
                    || blocker instanceof Phaser
                    || blocker instanceof Future<?> future && future.isDone();
            return switch (state) {
                case NEW, TERMINATED -> true;
                case WAITING, TIMED_WAITING -> !isInterrupted && !isPassing;
                default -> false;
            };
        }

        boolean canGoOn(Call call, List<Job> mine) {
            if (call.time("within") != Call.NO_LIMIT && call.time("within") <= Call.SHORT_MILLIS) {
                return true;
            }
            return switch (call.word(0)) {
                case "await_termination" -> pool.isTerminated();
                case "invoke_any" -> mine.stream().noneMatch(job -> job.isRunning() && callers.contains(job.runner))
                        && (mine.stream().anyMatch(job -> job.stand.equals("returned"))
                                || mine.stream().allMatch(job -> job.stand.equals("panicked")));
                default -> false;
            };
        }

        boolean hasWorkForAnIdleWorker() {
            Runnable next = pool.getQueue().peek();
            boolean isDistant = next instanceof Delayed timer && timer.getDelay(MILLISECONDS) > 10 * Call.SHORT_MILLIS;
            return next != null && !isDistant && pool.getActiveCount() < pool.getPoolSize();
        }

        boolean hasWorkerAboutToExpire() {
            if (pool.getKeepAliveTime(MILLISECONDS) > Call.SHORT_MILLIS) {
                return false;
            }
            if (!(pool instanceof ScheduledThreadPoolExecutor)) {
                return workers.stream().anyMatch(worker -> worker.getState() == Thread.State.TIMED_WAITING);
            }
            // A scheduler's worker may be waiting for a distant task instead, and the last one stays for it.
            int size = pool.getPoolSize();
            boolean mayShrink = size > pool.getCorePoolSize() || pool.allowsCoreThreadTimeOut();
            return mayShrink && pool.getActiveCount() < size && (size > 1 || pool.getQueue().isEmpty());
        }
    }
}
