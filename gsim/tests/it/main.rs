//! The gsim executable, used as people use it.

mod browser;
mod capture;
mod compile;
mod config;
mod debug;
mod formats;
mod generated;
mod install;
mod labs;
mod launch;
mod machines;
mod manual;
mod markdown;
mod multi2sim;
mod pages;
mod plots;
mod reports;
mod run;
mod slurm;
mod support;
mod survive;
mod sweep;
mod validate;
mod workloads;
