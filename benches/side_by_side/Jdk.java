import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Workloads on the JDK's pools. Reads a request per line, and answers with nanoseconds per task. */
public final class Jdk {
    private Jdk() {}

    private record Shape(String queue, int workers, int capacity) {
        ThreadPoolExecutor build() {
            if (queue.equals("synchronous")) {
                return (ThreadPoolExecutor) Executors.newCachedThreadPool();
            }
            BlockingQueue<Runnable> tasks =
                    queue.equals("array") ? new ArrayBlockingQueue<>(capacity) : new LinkedBlockingQueue<>(capacity);
            return new ThreadPoolExecutor(workers, workers, 0, TimeUnit.SECONDS, tasks, Jdk::waitForRoom);
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(Runtime.version());
        Map<Shape, ThreadPoolExecutor> pools = new HashMap<>();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] words = line.split(" ");
            System.out.println(switch (words[0]) {
                case "timers" -> timers(Integer.parseInt(words[1]));
                case "priorities" -> priorities(Integer.parseInt(words[1]));
                default -> headline(pools, words);
            });
        }
        System.exit(0);
    }

    private static double nanosPer(int tasks, long start) {
        return (System.nanoTime() - start) / (double) tasks;
    }

    private static double headline(Map<Shape, ThreadPoolExecutor> pools, String[] words) throws Exception {
        Shape shape = new Shape(words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]));
        ThreadPoolExecutor pool = pools.computeIfAbsent(shape, Shape::build);
        long start = System.nanoTime();
        int tasks = run(pool, shape, words[4], Integer.parseInt(words[5]), Integer.parseInt(words[6]));
        return nanosPer(tasks, start);
    }

    /** Returns how many tasks ran. */
    private static int run(ThreadPoolExecutor pool, Shape shape, String work, int size, int repeats) throws Exception {
        if (work.equals("tiny")) {
            runAll(pool, size, repeats);
            return size;
        }
        for (int i = 0; i < repeats; i++) {
            switch (work) {
                case "join" -> submitThenJoin(pool, size);
                case "burst" -> runAll(pool, size, 1);
                case "lifetime" -> createRunClose(shape, size);
                default -> throw new IllegalArgumentException(work);
            }
        }
        return size * repeats;
    }

    private static void runAll(ThreadPoolExecutor pool, int tasks, int producers) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(tasks);
        Runnable produce = () -> {
            for (int i = 0; i < tasks / producers; i++) {
                pool.execute(() -> done.countDown());
            }
        };
        for (int i = 1; i < producers; i++) {
            new Thread(produce).start();
        }
        produce.run();
        done.await();
    }

    private static void submitThenJoin(ThreadPoolExecutor pool, int count) throws Exception {
        List<Future<Long>> futures = new ArrayList<>(count);
        for (long n = 0; n < count; n++) {
            long value = n;
            futures.add(pool.submit(() -> value));
        }
        long sum = 0;
        for (Future<Long> future : futures) {
            sum += future.get();
        }
        if (sum != (long) count * (count - 1) / 2) {
            throw new AssertionError(sum);
        }
    }

    private static void createRunClose(Shape shape, int tasks) throws InterruptedException {
        ThreadPoolExecutor pool = shape.build();
        runAll(pool, tasks, 1);
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
    }

    private static int scattered(long n) {
        return (int) (n * 0x9e3779b97f4a7c15L >>> 44);
    }

    private static double timers(int count) {
        ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(2);
        scheduler.setRemoveOnCancelPolicy(true);
        long start = System.nanoTime();
        List<Future<?>> timers = new ArrayList<>(count);
        for (int n = 0; n < count; n++) {
            timers.add(scheduler.schedule(() -> {}, 3_600_000 + scattered(n), TimeUnit.MILLISECONDS));
        }
        timers.forEach(timer -> timer.cancel(false));
        double sample = nanosPer(count, start);
        scheduler.shutdown();
        return sample;
    }

    private record Ranked(int priority, int arrival, CountDownLatch done) implements Runnable, Comparable<Ranked> {
        @Override
        public void run() {
            done.countDown();
        }

        @Override
        public int compareTo(Ranked other) {
            return priority == other.priority ? arrival - other.arrival : other.priority - priority;
        }
    }

    private static double priorities(int count) throws InterruptedException {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new PriorityBlockingQueue<>());
        Semaphore hold = new Semaphore(0);
        pool.execute(hold::acquireUninterruptibly);
        CountDownLatch done = new CountDownLatch(count);
        long start = System.nanoTime();
        for (int n = 0; n < count; n++) {
            pool.execute(new Ranked(scattered(n), n, done));
        }
        hold.release();
        done.await();
        double sample = nanosPer(count, start);
        pool.shutdown();
        return sample;
    }

    private static void waitForRoom(Runnable task, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(task);
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }
}
