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
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The headline workloads on the JDK's pool. Reads a request per line, and answers with nanoseconds per task. */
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
            Shape shape = new Shape(words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]));
            ThreadPoolExecutor pool = pools.computeIfAbsent(shape, Shape::build);
            long start = System.nanoTime();
            int tasks = run(pool, shape, words[4], Integer.parseInt(words[5]), Integer.parseInt(words[6]));
            System.out.println((System.nanoTime() - start) / (double) tasks);
        }
        System.exit(0);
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

    private static void waitForRoom(Runnable task, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(task);
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }
}
