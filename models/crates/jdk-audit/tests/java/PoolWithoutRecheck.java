import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A wrong pool: with no core threads, it queues a task and never checks that there is a worker to run it. */
class PoolWithoutRecheck extends ThreadPoolExecutor {
    PoolWithoutRecheck(int core, int maximum, long keepAlive, TimeUnit unit, BlockingQueue<Runnable> queue) {
        super(core, maximum, keepAlive, unit, queue);
    }

    @Override
    public void execute(Runnable task) {
        boolean isQueued = getCorePoolSize() == 0 && !isShutdown() && getQueue().offer(task);
        if (!isQueued) {
            super.execute(task);
        }
    }
}
