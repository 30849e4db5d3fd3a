// Runs one job, and prints its figures, one to a line.
#include "peer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <map>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static std::map<std::string, Figures (*)(const Arguments &)> &jobs() {
  static std::map<std::string, Figures (*)(const Arguments &)> byName;
  return byName;
}

Job::Job(const char *name, Figures (*run)(const Arguments &)) { jobs()[name] = run; }

double residentBytes() {
  std::ifstream status("/proc/self/smaps_rollup");
  std::string word;
  while (status >> word && word != "Anonymous:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

Figures medians(const std::vector<Figures> &samples) {
  Figures result;
  for (size_t index = 0; index < samples[0].size(); ++index) {
    Figures column;
    for (const Figures &sample : samples)
      column.push_back(sample[index]);
    std::sort(column.begin(), column.end());
    result.push_back((column[(column.size() - 1) / 2] + column[column.size() / 2]) / 2);
  }
  return result;
}

// The seconds and the peak bytes of any program.
static Job command("command", [](const Arguments &arguments) -> Figures {
  std::vector<char *> words;
  for (const std::string &argument : arguments)
    words.push_back(const_cast<char *>(argument.c_str()));
  words.push_back(nullptr);
  int status = 1;
  rusage usage{};
  double time = seconds([&] {
    // A child of `posix_spawn` would start with all of this program's pages as its peak.
    pid_t child = fork();
    if (child == 0) {
      dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
      execvp(words[0], words.data());
      _exit(1);
    }
    if (child > 0)
      wait4(child, &status, 0, &usage);
  });
  if (status != 0) {
    std::fprintf(stderr, "%s failed, or is not installed\n", words[0]);
    std::exit(1);
  }
  return {time, usage.ru_maxrss * 1024.0};
});

int main(int count, char **words) {
  for (double figure : jobs().at(words[1])(Arguments(words + 2, words + count)))
    std::printf("%.9g\n", figure);
}
