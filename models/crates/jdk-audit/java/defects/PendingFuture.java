import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/**
 * schedule races shutdown on a stock ScheduledThreadPoolExecutor, until a future is left pending in a terminated pool.
 * Run it with "java PendingFuture.java", on two cores or more. It exits with 0 once it has seen that, and with 1 if it has
 * not within a minute.
 *
 * <p>tryTerminate finds the queue empty. The task is then queued, and its recheck passes, since delayed tasks outlive
 * shutdown. tryTerminate goes on to end the pool before a worker is added.
 */
final class PendingFuture {
    public static void main(String[] arguments) throws InterruptedException {
        var toShutDown = new AtomicReference<ScheduledThreadPoolExecutor>();
        var closer = new Thread(() -> {
            while (true) {
                var pool = toShutDown.getAndSet(null);
                if (pool != null) {
                    dawdle();
                    pool.shutdown();
                }
            }
        });
        closer.setDaemon(true);
        closer.start();

        long end = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        for (int round = 1; end - System.nanoTime() > 0; round++) {
            var pool = new ScheduledThreadPoolExecutor(1);
            toShutDown.set(pool);
            dawdle();
            try {
                Future<?> future = pool.schedule(() -> {}, 0, TimeUnit.SECONDS);
                if (pool.awaitTermination(5, TimeUnit.SECONDS) && !future.isDone()) {
                    System.out.println("Java " + Runtime.version() + ", round " + round + ": " + future + " in " + pool);
                    System.exit(0);
                }
            } catch (RejectedExecutionException tooLate) {
                // That is a proper answer.
            }
        }
        System.out.println("Not seen on Java " + Runtime.version());
        System.exit(1);
    }

    static void dawdle() {
        for (int spins = ThreadLocalRandom.current().nextInt(40); spins > 0; spins--) {
            Thread.onSpinWait();
        }
    }
}
