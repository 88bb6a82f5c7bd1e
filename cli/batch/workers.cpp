#include "cli/batch/workers.hpp"

#include <algorithm>
#include <future>
#include <list>
#include <mutex>

#include "core/gpu_census.hpp"
#include "core/parallel.hpp"
#include "core/team.hpp"

namespace biokern::cli::batch {
namespace {

/// Beyond this, further cores go to the rows' own threads, which costs no memory.
constexpr int kMostWorkers = 16;

struct Item {
  std::size_t row;
  /// How many rows with its command are left, itself included.
  std::size_t alike_left = 0;
};

/// The rows at `stage` that need more than a look at sizes and times.
std::vector<Item> find_work(const Job& job, const Board& board, Stage stage) {
  const std::vector<std::size_t> rows = board.rows_at(stage);
  Context context({Backend::cpu}, job.cores);
  parallel_for(context, std::ssize(rows), 16, [&](Range part) {
    for (Index i = part.begin; i < part.end && !board.common().stop; ++i) {
      if (job.store.looks_current(*job.rows[rows[i]])) board[rows[i]] = Stage::skipped;
    }
  });
  std::vector<Item> items;
  for (const std::size_t row : board.rows_at(stage)) items.push_back({row});
  std::map<std::string_view, std::size_t> counts;
  for (std::size_t i = items.size(); i-- > 0;) items[i].alike_left = ++counts[job.rows[items[i].row]->command];
  return items;
}

bool wants_every_gpu(const Resources& resources) {
  return resources.device.backend == Backend::cuda && !resources.names_gpu;
}

class Workers {
 public:
  Workers(const Job& job, const Board& board, Stage stage)
      : job_(job), board_(board), runs_suspects_(stage == Stage::suspect), items_(find_work(job, board, stage)) {
    int wanted = job.workers;
    if (wanted == 0)
      wanted = std::max(std::min(job.cores, kMostWorkers), wants_every_gpu(job.resources) ? gpu_count() : 1);
    count_ = static_cast<int>(std::min<Index>(runs_suspects_ ? 1 : wanted, std::ssize(items_)));
  }

  void run() {
    std::vector<std::future<void>> threads;
    threads.reserve(count_);
    for (int member = 0; member < count_; ++member)
      threads.push_back(std::async(std::launch::async, [this, member] { serve(member); }));
    for (const std::future<void>& thread : threads) {
      while (thread.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (!board_.common().stop) continue;
        const std::scoped_lock lock(mutex_);
        for (Context& context : contexts_) context.cancel();
      }
    }
    for (std::future<void>& thread : threads) thread.get();
  }

 private:
  /// One worker's contexts, by their device.
  struct Worker {
    int member;
    std::map<std::string, Context*> contexts;
  };

  [[nodiscard]] bool stops() const { return board_.common().stop || is_closing_; }

  Context& context_of(Worker& worker, const Resources& resources) {
    Device device = resources.device;
    if (const std::vector<int> gpus = wants_every_gpu(resources) ? gpu_census().usable : std::vector<int>();
        !gpus.empty())
      device.index = gpus[gpu_of_member(worker.member, static_cast<int>(gpus.size()))];
    Context*& known = worker.contexts[to_string(device)];
    if (!known) {
      Context context(device, std::max((job_.cores + count_ - 1 - worker.member) / count_, 1));
      const std::scoped_lock lock(mutex_);
      known = &contexts_.emplace_back(std::move(context));
    }
    return *known;
  }

  void serve(int member) try {
    Worker worker{member};
    context_of(worker, job_.resources);  // An unusable device is the batch's fault, not a row's.
    std::vector<Item> held_by_others;
    for (std::size_t i = next_++; i < items_.size() && !stops(); i = next_++) {
      Lock lock = job_.store.lock(*job_.rows[items_[i].row]);
      lock.try_take() ? attempt(worker, items_[i]) : held_by_others.push_back(items_[i]);
    }
    for (const Item& item : held_by_others) {
      const auto give_up_if_stopped = [&] {
        if (stops()) throw Cancelled();
      };
      give_up_if_stopped();
      Lock lock = job_.store.lock(*job_.rows[item.row]);
      lock.take(give_up_if_stopped);
      attempt(worker, item);
    }
  } catch (const Cancelled&) {
    is_closing_ = true;
  } catch (...) {
    is_closing_ = true;
    throw;
  }

  void attempt(Worker& worker, const Item& item) {
    const Row& row = *job_.rows[item.row];
    std::atomic<Stage>& stage = board_[item.row];
    const auto context_for = [&](const Order& order) -> Context& {
      Context& context = context_of(worker, order.resources.value_or(job_.resources));
      begin_input(context, {worker.member, std::max(static_cast<double>(item.alike_left) / count_, 1.0)});
      static_cast<void>(context.take_warnings());
      return context;
    };
    const auto record = [&](const std::string& message) {
      job_.store.record_failure(row, message);
      stage = Stage::failed;
    };
    // The other rows may have taken the memory, and after a CUDA error the whole process is of no more use.
    const auto suspect = [&](const std::string& message) {
      is_closing_ = true;
      if (runs_suspects_) return record(message);
      stage = Stage::suspect;
    };
    stage = Stage::running;
    try {
      stage = job_.store.update(row, context_for) ? Stage::computed : Stage::skipped;
    } catch (const Cancelled&) {
      throw;
    } catch (const InvalidInput& error) {
      record(error.what());
    } catch (const std::bad_alloc&) {
      suspect("out of memory; use a smaller input or a larger machine");
    } catch (const std::exception& error) {
      suspect(error.what());
    }
  }

  const Job& job_;
  const Board& board_;
  bool runs_suspects_;
  std::vector<Item> items_;
  int count_ = 0;
  std::atomic<std::size_t> next_ = 0;
  /// No further row is begun.
  std::atomic<bool> is_closing_ = false;
  std::mutex mutex_;
  std::list<Context> contexts_;
};

}  // namespace

void work(const Job& job, const Board& board, Stage stage) { Workers(job, board, stage).run(); }

}  // namespace biokern::cli::batch
