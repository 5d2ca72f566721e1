// Files and processes.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace fascicle {
namespace {

class InFolder : public testing::Test {
 protected:
  InFolder() { make_folders(folder_); }
  ~InFolder() override { std::filesystem::remove_all(folder_); }

  std::ptrdiff_t entries() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }
  std::string contents() const { return read_file(file_, kAnySize); }

  const Path folder_ = Path(testing::TempDir()) / ("fascicle-" + unique_token());
  const Path file_ = folder_ / "file";
};
using Files = InFolder;
using Processes = InFolder;

TEST_F(Files, TheOldContentsStandUntilCommit) {
  write_file_atomically(file_, "old");
  AtomicFile(file_).write("abandoned");
  EXPECT_EQ(entries(), 1);
  AtomicFile file(file_);
  file.write("new");
  EXPECT_EQ(contents(), "old");
  file.commit();
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, AFailedWriteLeavesNothing) {
  const auto write_past_the_limit = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{1000, 1000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    ::_exit(report_errors("test", [&] {
      write_file_atomically(file_, std::string(2000, 'x'));
      return 0;
    }));
  };
  EXPECT_EXIT(write_past_the_limit(), testing::ExitedWithCode(kExitFailure), "cannot write .*/file");
  EXPECT_EQ(entries(), 0);
}

TEST_F(Files, WhatAKilledWriterLeftCanBeRemoved) {
  write_file_atomically(file_, "old");
  const auto die_writing = [&] {
    const AtomicFile file(file_);
    ::raise(SIGKILL);
  };
  EXPECT_EXIT(die_writing(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(entries(), 2);
  remove_temporaries(folder_);
  EXPECT_EQ(entries(), 1);
  EXPECT_EQ(contents(), "old");
}

TEST_F(Files, OneOfManyRacersTakesAFreeName) {
  std::atomic<int> winners = 0;
  std::vector<std::jthread> racers(8);
  for (std::jthread& racer : racers) {
    racer = std::jthread([&] {
      AtomicFile file(file_);
      const std::string mine = unique_token();
      file.write(mine);
      const bool won = file.commit_if_absent();
      winners += won ? 1 : 0;
      EXPECT_EQ(contents() == mine, won);
    });
  }
  racers.clear();
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, ReadingTellsAbsentFromUnreadable) {
  EXPECT_FALSE(read_file_if_present(file_, kAnySize));
  EXPECT_THROW(read_file_if_present(folder_, kAnySize), Error);
  write_file_atomically(file_, "\xEF\xBB\xBFx\r\ny\rz\r");
  EXPECT_EQ(read_text_file(file_, 10), "x\ny\nz\n");
  EXPECT_THROW(read_text_file(file_, 9), Error);
  EXPECT_THROW(make_folders(file_ / "below"), Error);
}

TEST_F(Files, APathHasOneNormalForm) {
  for (const char* path : {"b/c", "/a/b/c", "b//c/", "./b/x/../c", "../a/b/c/."})
    EXPECT_EQ(normal_path("/a", path).native(), "/a/b/c") << path;
}

TEST_F(Processes, StreamsLargerThanAPipeDoNotBlock) {
  const std::string input(1 << 20, 'x');
  const Captured result = capture({{"sh", "-c", "echo problem >&2; cat; exit 3"}}, 60, input);
  EXPECT_TRUE(result.out == input);
  EXPECT_EQ(result.err, "problem\n");
  EXPECT_EQ(result.status, 3);
}

TEST_F(Processes, ATimeoutKills) {
  const Captured result = capture({{"sleep", "600"}}, 0);
  EXPECT_TRUE(result.timed_out && !result.succeeded());
  EXPECT_EQ(result.status, 128 + SIGKILL);
}

TEST_F(Processes, ProgramsAreFoundAndStartedAsByAShell) {
  write_file_atomically(file_, "echo \"$1 $greeting ${HOME-}\"", 0700);
  EXPECT_EQ(capture({{"file", "a"}, {{"PATH", folder_}, {"greeting", "b"}}}, 60).out, "a b \n");
  EXPECT_THROW(capture({{"sh"}, {{"PATH", folder_}}}, 60), Error);
}

TEST_F(Processes, AChildLeadsItsOwnGroupAndHeedsSignalsThatWeIgnore) {
  const auto before = std::signal(SIGINT, SIG_IGN);
  const pid_t pid = spawn({{"sleep", "60"}}, {});
  std::signal(SIGINT, before);
  ASSERT_EQ(::kill(-pid, SIGINT), 0);
  int status = 0;
  ::waitpid(pid, &status, 0);
  EXPECT_EQ(shell_status(status), 128 + SIGINT);
}

TEST_F(Processes, AnIdentityIsMoreThanAnId) {
  ProcessIdentity self = ProcessIdentity::of_self();
  EXPECT_TRUE(self.alive());
  self.birth += "0";
  EXPECT_FALSE(self.alive());
}

}  // namespace
}  // namespace fascicle
