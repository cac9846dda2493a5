import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Two calls of execute race shutdown on a stock newFixedThreadPool(1), until an accepted task is never run and the pool
 * never terminates. Run it with "java StrandedTask.java". It exits with 0 once it has seen that, and with 1 if it has not
 * within a minute.
 *
 * <p>One caller reserves the only worker slot. The other sees a worker count of 1, queues its task and shuts down. The
 * first then finds the pool shut down and backs out in addWorkerFailed, which starts no worker for the queued task.
 */
final class StrandedTask {
    public static void main(String[] arguments) throws Exception {
        long end = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        for (int round = 1; end - System.nanoTime() > 0; round++) {
            var pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
            var start = new CyclicBarrier(2);
            var other = new Thread(() -> execute(pool, start));
            other.start();
            execute(pool, start);
            pool.shutdown();
            other.join();
            if (!pool.awaitTermination(5, TimeUnit.SECONDS) && pool.getPoolSize() == 0) {
                System.out.println("Java " + Runtime.version() + ", round " + round + ", 5 s after shutdown: " + pool);
                System.exit(0);
            }
        }
        System.out.println("Not seen on Java " + Runtime.version());
        System.exit(1);
    }

    static void execute(ThreadPoolExecutor pool, CyclicBarrier start) {
        try {
            start.await();
            for (int spins = ThreadLocalRandom.current().nextInt(2000); spins > 0; spins--) {
                Thread.onSpinWait();
            }
            pool.execute(() -> {});
        } catch (RejectedExecutionException tooLate) {
            // That is a proper answer.
        } catch (Exception unexpected) {
            throw new AssertionError(unexpected);
        }
    }
}
